package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/replay"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/internal/wire"
)

const originalUsage = "take the run in which the sweep met the failure, and not the shrunk one"

type replayFlags struct {
	runFlags
	viewFlags
	run, node               string
	original, verify, debug bool
	stopAt                  uint
	workers                 int
	delve                   []string
}

func (a *app) replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay ID | FILE | RECIPE --run TEST [package]",
		Short: "Do one run again, and print its timeline",
		Long: `Replay runs a recorded failure, a reproducer file or a recipe, and prints the run's events with its
own output in place. A failure or reproducer brings its own settings, which flags override.

Exit status: 0 the run passed, 1 it failed, 2 it could not run, the test skipped itself, or the bug may still be there.`,
		Example: `  explore replay 3f9a1c
  explore replay 3f9a1c --node a --from 2s --traffic
  explore replay lost-write.repro
  explore replay 0@42 --run TestFailover ./kv`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmp.Or(f.viewFlags.check(), checkWorkers(f.workers)); err != nil {
				return err
			}
			outcome, err := a.replay(cmd.Context(), &f, args)
			if err != nil {
				return err
			}
			a.bar.Clear()
			if err := a.view(&f.viewFlags, outcome); err != nil {
				return err
			}
			switch {
			case len(outcome.Result.Failures) > 0:
				return errFailed
			case outcome.Result.Skipped:
				return errors.New("no test really ran: it skipped itself")
			case outcome.Inconclusive:
				return errors.New("inconclusive: the bug may still be there")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.run, "run", "", "the `test` that a recipe is of")
	flags.BoolVar(&f.original, "original", false, originalUsage)
	f.viewFlags.register(flags)
	flags.BoolVar(&f.verify, "verify", false, "run several times and compare")
	flags.UintVar(&f.stopAt, "stop-at", 0, "stop at this `event` and show every goroutine, or with --debug, break there")
	flags.BoolVar(&f.debug, "debug", false, "run under Delve, stopped just before the test begins")
	flags.StringVar(&f.node, "debug-node", "", "attach Delve to this `node` of w.Start, in the life that it has at the end or at --stop-at (implies --debug)")
	flags.StringArrayVar(&f.delve, "dlv", nil, "pass this `argument` on to dlv attach, as in --dlv=--headless (repeatable; implies --debug)")
	registerWorkers(cmd, &f.workers)
	f.runFlags.register(flags)
	return cmd
}

// replay works out what its first argument is. With --run it is a recipe, since an id may be all digits too.
func (a *app) replay(ctx context.Context, f *replayFlags, args []string) (result.Replay, error) {
	if len(args) == 0 {
		return result.Replay{}, errors.New("replay needs a failure's id, a reproducer file, or a recipe with --run")
	}
	what := args[0]
	o := replay.Options{Store: a.store(), Adjust: f.adjust, Inputs: f.inputs, Tags: f.tags, Verify: f.verify, Log: a.log, Status: a.bar.Status}
	o.StopAt = int(min(f.stopAt, math.MaxInt32))
	o.Debug = f.debug || len(f.delve) > 0 || f.node != ""
	o.Node = strings.TrimSpace(f.node)
	o.DelveArgs, o.Workers = f.delve, f.workers
	o.Original, o.Capture, o.Disks = f.original, f.pcap != "", f.disks
	o.Window = wire.Window{From: f.filter.From, Until: f.filter.Until}
	if strings.TrimSpace(f.run) != "" {
		return replayRecipe(ctx, what, f.run, args[1:], o)
	}
	info, err := os.Stat(what)
	isFile := err == nil && !info.IsDir() || strings.ContainsAny(what, `./\`)
	_, recipeErr := corpus.ParseRecipe(what)
	needsRun := fmt.Errorf("a recipe needs its test: replay %s --run TEST [package]", strings.TrimSpace(what))
	switch {
	case !isFile && strings.Contains(what, "@"):
		return result.Replay{}, cmp.Or(recipeErr, needsRun)
	case len(args) > 1:
		return result.Replay{}, fmt.Errorf("%q is one argument too many: only a recipe, with --run, takes a package", args[1])
	case isFile && f.original:
		return result.Replay{}, errors.New("--original needs a failure's id, not a file")
	case isFile:
		reproducer, err := corpus.ReadReproducer(what)
		if err != nil {
			return result.Replay{}, err
		}
		return replay.Reproducer(ctx, reproducer, o)
	}
	record, err := a.store().Load(strings.TrimSpace(what))
	if errors.Is(err, corpus.ErrNotFound) && recipeErr == nil {
		err = fmt.Errorf("%w; %w", err, needsRun)
	}
	if err != nil {
		return result.Replay{}, err
	}
	return replay.Record(ctx, record, o)
}

func replayRecipe(ctx context.Context, text, run string, packages []string, o replay.Options) (result.Replay, error) {
	recipe, err := corpus.ParseRecipe(text)
	if err != nil {
		return result.Replay{}, err
	}
	pattern, err := parsePattern("run", run)
	if err != nil {
		return result.Replay{}, err
	}
	return replay.Recipe(ctx, recipe, pattern, orAllPackages(packages), o)
}
