package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/report"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/sweep"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/model/setting"
)

type sweepFlags struct {
	runFlags
	reportFlags
	seeds, run, skip, profile string
	selected, skipped         *plan.Pattern
	// seedsGiven and guidedGiven tell those flags from their defaults.
	seedsGiven, guidedGiven bool
	epoch                   uint64
	options                 sweep.Options
}

func (a *app) sweepCommand() *cobra.Command {
	var f sweepFlags
	cmd := &cobra.Command{
		Use:   "explore [packages]",
		Short: "Run Go tests in a deterministic simulation, over many seeds",
		Long: `Explore runs the packages' tests (default ./...) in a deterministic simulation, once for each seed.
Each distinct failure comes back with a recipe that replays it and a shrunk reproducer.

Exit status: 0 nothing unexpected, 1 a failure, 2 some test could not be judged, 130 interrupted.`,
		Example: `  explore --seeds 0..100_000
  explore --run TestFailover --stall 100ms ./kv
  explore --for 2h --epoch 412 --shard 2/8 --html report.html
  explore replay 3f9a1c`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, packages []string) error {
			f.seedsGiven = cmd.Flags().Changed("seeds")
			f.guidedGiven = cmd.Flags().Changed("guided")
			return a.sweep(cmd.Context(), &f, packages)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.seeds, "seeds", "0..1000", "`seeds` to run: A..B leaves B out; also A..=B, 7 and 1,5,9")
	flags.StringVar(&f.run, "run", "", "`regexp` of tests, as for go test (default the workloads, or every test if there is none)")
	flags.StringVar(&f.skip, "skip", "", "`regexp` of tests to leave out, as for go test")
	funcFlag(flags, "for", "`duration` after which to end, shared among the tests; without --seeds or --guided, a guided search fills it", func(text string) (err error) {
		f.options.For, err = setting.ParseDuration(strings.ToLower(strings.TrimSpace(text)))
		if err == nil && f.options.For == 0 {
			return setting.ErrZero
		}
		return err
	})
	funcFlag(flags, "shard", "sweep only this `part` of the seeds, as in 2/8, for corpus merge", func(text string) (err error) {
		f.options.Shard, err = sweep.ParseShard(text)
		return err
	})
	funcFlag(flags, "epoch", "sweep the `N`th further range of seeds of this size", func(text string) error {
		n, err := setting.ParseCount(strings.TrimSpace(text))
		f.epoch = uint64(n)
		return err
	})
	funcFlag(flags, "guided", "`number` of further runs of each test, with harsher faults or branched from a discovery", func(text string) error {
		n, err := setting.ParseCount(strings.TrimSpace(text))
		f.options.Guided = int(n)
		return err
	})
	registerWorkers(cmd, &f.options.Workers)
	flags.BoolVar(&f.options.Verify, "verify", false, "run every seed twice and compare")
	flags.BoolVar(&f.options.FailFast, "fail-fast", false, "stop at the first unexpected failure")
	flags.BoolVar(&f.options.NoShrink, "no-shrink", false, "save reproducers as they were recorded")
	f.reportFlags.register(flags)
	flags.StringVar(&f.profile, "coverprofile", "", "write a cover profile of the whole sweep to this `file`")
	f.runFlags.register(flags)
	return cmd
}

// parse checks all that can be checked before anything is built.
func (f *sweepFlags) parse() (err error) {
	if f.options.Seeds, err = sweep.ParseSeeds(f.seeds); err != nil {
		return err
	}
	if f.options.For > 0 && !f.seedsGiven {
		f.options.Seeds = sweep.EndlessSeeds()
		if !f.guidedGiven {
			f.options.Guided = sweep.UntilTheEnd
		}
	}
	if f.options.Seeds, err = f.options.Seeds.Epoch(f.epoch); err != nil {
		return err
	}
	if shard := f.options.Shard; float64(shard.Of) > f.options.Seeds.Count() {
		return fmt.Errorf("bad --shard %v: there are fewer seeds than shards", shard)
	}
	if err := checkWorkers(f.options.Workers); err != nil {
		return err
	}
	if err := cmp.Or(f.check(), checkOutput("coverprofile", f.profile)); err != nil {
		return err
	}
	if f.profile != "" {
		f.options.Profile = new(sweep.Profile)
		if f.adjust(model.Settings{}).Race {
			return errors.New("--coverprofile and --race do not go together: its counters would be races or scheduling points")
		}
	}
	if f.selected, err = parsePattern("run", f.run); err != nil {
		return err
	}
	f.skipped, err = parsePattern("skip", f.skip)
	if f.skipped != nil && f.skipped.NamesSubtests() {
		f.inputs.Flags = append(f.inputs.Flags, "-test.skip="+f.skipped.String()) // for the tests that are swept whole
	}
	return err
}

// parsePattern returns nil for a flag that was left empty.
func parsePattern(flag, text string) (*plan.Pattern, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	pattern, err := plan.ParsePattern(text)
	if err != nil {
		return nil, fmt.Errorf("bad --%s %w", flag, err)
	}
	return pattern, nil
}

func orAllPackages(packages []string) []string {
	if len(packages) == 0 {
		return []string{"./..."}
	}
	return packages
}

func (a *app) sweep(ctx context.Context, f *sweepFlags, packages []string) error {
	if err := f.parse(); err != nil {
		return err
	}
	f.redirect(a)
	start := time.Now()
	// An earlier night's summary must not pass for this one's, if this one does not finish.
	if shard := f.options.Shard; shard.Of > 0 {
		if err := os.Remove(sweep.ShardPath(a.store(), shard)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	p, err := plan.Make(ctx, plan.Query{
		Packages: orAllPackages(packages), Run: f.selected, Skip: f.skipped, For: f.options.For, Settings: f.adjust(model.DefaultSettings()),
		Inputs: f.inputs, Tags: f.tags, Workers: f.options.Workers, Log: a.log, Status: a.bar.Status,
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
	o.Inputs = f.inputs
	o.Store = new(a.store())
	o.Log = a.log
	o.Progress = a.bar.Progress
	o.AllowRecorded, o.Planned = f.allowRecorded, p.Took
	o.Tell = func(text string) {
		a.bar.Clear()
		complain(errors.New(text))
	}
	o.Done = func(t *result.Test) {
		a.bar.Clear()
		a.printer.Test(t)
	}
	tests, interruption := sweep.Run(ctx, p.Targets, o)
	a.bar.Clear()
	if interruption != nil && ctx.Err() == nil {
		return interruption
	}
	summary := sweep.Summarize(p.Targets, o, tests)
	summary.Interrupted = interruption != nil
	for _, err := range p.Errors {
		summary.Errors = append(summary.Errors, report.Error(err))
	}
	if f.profile != "" {
		err = writeReport(f.profile, o.Profile.Bytes())
	}
	if o.Shard.Of > 0 && !summary.Interrupted {
		err = errors.Join(err, corpus.WriteSweep(sweep.ShardPath(a.store(), o.Shard), summary))
	}
	return a.conclude(&f.reportFlags, summary, time.Since(start), err)
}
