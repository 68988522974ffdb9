package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/plan"
	"github.com/seedsweep/seedsweep/explorer/sweep"
	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

type sweepFlags struct {
	runFlags
	seeds, run, json, profile string
	requireGoals              bool
	options                   sweep.Options
}

func (a *app) sweepCommand() *cobra.Command {
	var f sweepFlags
	cmd := &cobra.Command{
		Use:   "explore [packages]",
		Short: "Run Go tests in a deterministic simulation, over many seeds",
		Long: `Explore runs the packages' tests (default ./...) in a deterministic simulation, once for each seed.
Each distinct failure comes back with a recipe that replays it and a shrunk reproducer.

Exit status: 0 nothing unexpected, 1 a failure, 2 could not run or no test really ran, 130 interrupted.`,
		Example: `  explore --seeds 0..100_000
  explore --run TestFailover --stall 100ms ./kv
  explore replay 3f9a1c`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, packages []string) error { return a.sweep(cmd.Context(), &f, packages) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.seeds, "seeds", "0..1000", "`seeds` to run: A..B leaves B out; also A..=B, 7 and 1,5,9")
	flags.StringVar(&f.run, "run", "", "`regexp` of tests, as for go test (default the workloads, or every test if there is none)")
	flags.Func("guided", "`number` of further runs of each test, branched from those that discovered something", func(text string) error {
		n, err := parseCount(strings.TrimSpace(text))
		f.options.Guided = int(n)
		return err
	})
	registerWorkers(cmd, &f.options.Workers)
	flags.BoolVar(&f.options.Verify, "verify", false, "run every seed twice and compare")
	flags.BoolVar(&f.options.FailFast, "fail-fast", false, "stop at the first unexpected failure")
	flags.BoolVar(&f.options.NoShrink, "no-shrink", false, "save reproducers as they were recorded")
	flags.StringVar(&f.json, "json", "", "also write the report to this `file` as JSON; - is standard output")
	flags.StringVar(&f.profile, "coverprofile", "", "write a cover profile of the whole sweep to this `file`")
	flags.BoolVar(&f.requireGoals, "require-goals", false, "fail if some goal was reached by no run")
	f.register(flags)
	return cmd
}

// parse checks all that can be checked before anything is built.
func (f *sweepFlags) parse() (pattern *plan.Pattern, err error) {
	if f.options.Seeds, err = sweep.ParseSeeds(f.seeds); err != nil {
		return nil, err
	}
	if err := checkWorkers(f.options.Workers); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkOutput("json", f.json), checkOutput("coverprofile", f.profile)); err != nil {
		return nil, err
	}
	if f.profile != "" {
		if f.options.Profile = new(sweep.Profile); f.adjust(wire.Settings{}).Race {
			return nil, errors.New("--coverprofile and --race do not go together: its counters would be races or scheduling points")
		}
	}
	if strings.TrimSpace(f.run) == "" {
		return nil, nil
	}
	return plan.ParsePattern(f.run)
}

func checkOutput(flag, path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("bad --%s: %s is a folder", flag, path)
	}
	if err := checkFolder(filepath.Dir(path)); err != nil {
		return fmt.Errorf("bad --%s: %w", flag, err)
	}
	return nil
}

func orAllPackages(packages []string) []string {
	if len(packages) == 0 {
		return []string{"./..."}
	}
	return packages
}

func (a *app) sweep(ctx context.Context, f *sweepFlags, packages []string) error {
	pattern, err := f.parse()
	if err != nil {
		return err
	}
	if f.json == "-" {
		a.printer.Out = os.Stderr
	}
	start := time.Now()
	p, err := plan.Make(ctx, plan.Query{
		Packages: orAllPackages(packages), Run: pattern, Settings: f.adjust(wire.DefaultSettings()),
		Env: f.env, Workers: f.options.Workers, Log: a.log, Status: a.bar.Status,
	})
	if err != nil {
		return err
	}
	defer p.Close()
	a.bar.Clear()
	for _, err := range p.Errors {
		complain(err)
	}

	o := f.options
	o.Env, o.Store, o.Log, o.Progress = f.env, new(a.store()), a.log, a.bar.Progress
	o.Done = func(t *sweep.Test) {
		a.bar.Clear()
		a.printer.Test(t)
	}
	tests, interruption := sweep.Run(ctx, p.Targets, o)
	a.bar.Clear()
	if interruption != nil && ctx.Err() == nil {
		return interruption
	}
	missed := sweep.MissedGoals(p.Targets[:len(tests)], tests)
	if f.profile != "" {
		if err := writeReport(f.profile, o.Profile.Bytes()); err != nil {
			return fmt.Errorf("writing --coverprofile: %w", err)
		}
	}
	if len(tests) > 0 {
		a.printer.MissedGoals(missed)
		a.printer.Summary(tests, time.Since(start))
	}
	if f.json != "" {
		data, err := a.printer.JSON(tests, missed, p.Errors, interruption != nil)
		if err == nil {
			err = writeReport(f.json, data)
		}
		if err != nil {
			return fmt.Errorf("writing --json: %w", err)
		}
	}
	if f.requireGoals && len(missed) > 0 {
		return errFailed
	}
	return verdict(tests, p.Errors)
}

// writeReport writes a file atomically, but writes through a link, pipe or device, which must not be replaced.
func writeReport(path string, data []byte) error {
	if path == "-" {
		_, err := os.Stdout.Write(data)
		return err
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666)
	}
	return corpus.WriteFile(path, data)
}

// verdict returns the error that decides a sweep's exit status.
func verdict(tests []*sweep.Test, packageErrors []error) error {
	switch {
	case slices.ContainsFunc(tests, (*sweep.Test).Unexpected):
		return errFailed
	case len(packageErrors) > 0 || slices.ContainsFunc(tests, func(t *sweep.Test) bool { return len(t.Errors) > 0 }):
		return errors.New("the sweep is incomplete because of the errors above")
	case !slices.ContainsFunc(tests, func(t *sweep.Test) bool { return t.Status == sweep.Passed || t.Status == sweep.Failed }):
		return errors.New("no test really ran: each was skipped or unsupported")
	}
	return nil
}
