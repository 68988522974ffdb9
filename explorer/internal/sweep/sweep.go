// Package sweep runs tests over many seeds. It hands out the seeds, counts the results and writes checkpoints,
// and leaves the runs that fail to package triage.
//
// Workers run batches of seeds in any order, but one goroutine takes in the results, strictly in the order
// of test and seed. Everything that is decided (counts, first runs, when to stop) is decided there,
// and so is the same for any number of workers on any host.
package sweep

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/internal/model/setting"
)

// Options say how to sweep.
type Options struct {
	Seeds Seeds
	// Shard picks a part of the seeds.
	Shard result.Shard
	// For, if not zero, is the time that the sweep may take, of which Planned has gone on finding the tests.
	For, Planned time.Duration
	// AllowRecorded keeps the failures that Store already has from failing the sweep.
	AllowRecorded bool
	// Guided is how many further runs of each test are chosen by a guided search, or else UntilTheEnd.
	Guided int
	// Profile, if not nil, is given the statements that runs execute.
	Profile *Profile
	// Workers is how many runs go on at once. Zero means one at a time, each in a fresh process.
	Workers int
	// Start makes the workers. It is nil outside tests.
	Start  runner.Starter
	Inputs setting.Inputs
	// Verify runs every seed twice and compares.
	Verify bool
	// FailFast ends the sweep at its first unexpected failure.
	FailFast bool
	NoShrink bool
	// Store is where failures are saved. If it is nil, nothing is written.
	Store *corpus.Store
	Log   *zap.Logger
	// Progress and Done may be nil. Done is given each test as it is finished. Neither is called concurrently.
	Progress func(result.Progress)
	Done     func(*result.Test)
	// Tell, which may be nil, is given news of the checkpoint.
	Tell func(string)
}

// A sweeper holds what outlasts one package.
type sweeper struct {
	Options
	targets        []plan.Target
	done           []*result.Test
	runs, failures int // of the tests in done
	// over is set when no further test should be swept.
	over bool
	err  error
	// seeds are the shard's.
	seeds Seeds
	began time.Time

	checkpoint
	file checkpointFile
}

// Run sweeps the targets, of which those of one binary must be adjacent. It resumes an unfinished sweep of the same
// targets and options. It returns an error only when
// ctx ends or a profile cannot be made, and then with what it had found.
func Run(ctx context.Context, targets []plan.Target, o Options) ([]*result.Test, error) {
	if err := instrument(ctx, targets, o); err != nil {
		return nil, err
	}
	s := &sweeper{Options: o, targets: targets, seeds: o.Seeds.Part(o.Shard), began: time.Now().Add(-o.Planned)}
	if o.Guided == UntilTheEnd {
		s.seeds = s.seeds.first(firstSeeds)
	}
	s.file = checkpointFile{store: o.Store, savedAt: time.Now()}
	s.TestBegan = o.Planned
	s.resume(ctx, targets)
	targets = targets[len(s.done):]
	for len(targets) > 0 && !s.over && s.err == nil && ctx.Err() == nil {
		n := slices.IndexFunc(targets, func(t plan.Target) bool { return t.Binary != targets[0].Binary })
		if n < 0 {
			n = len(targets)
		}
		if o.For > 0 { // or one test's time would run while another is shrunk
			n = 1
		}
		s.sweepPackage(ctx, targets[:n])
		targets = targets[n:]
	}
	if ctx.Err() == nil {
		s.file.remove()
	}
	return s.done, cmp.Or(context.Cause(ctx), s.err)
}

// instrument builds the binaries with counters before the clock starts, since Options.For does not count builds.
func instrument(ctx context.Context, targets []plan.Target, o Options) error {
	for _, t := range targets {
		if o.For > 0 && (o.countsEdges(t) || o.Profile != nil) && !t.KeptOnly {
			if _, err := t.Binary.Instrumented(ctx, o.countsEdges(t), o.Profile != nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweepPackage sweeps tests of one binary. Their batches form one queue, so workers go on to the
// next test while the last seeds of this one are still running.
func (s *sweeper) sweepPackage(ctx context.Context, targets []plan.Target) {
	workers := s.Start.Pool(targets[0].Binary, s.Inputs, s.Workers)
	defer workers.Close()
	twin := workers.Twin()
	defer twin.Close()
	swept := workers
	if s.Profile != nil && slices.ContainsFunc(targets, func(t plan.Target) bool { return !t.KeptOnly }) {
		binary, err := targets[0].Binary.Instrumented(ctx, s.countsEdges(targets[0]), true)
		if err != nil {
			s.err = err
			return
		}
		swept = s.Start.Pool(binary, s.Inputs, s.Workers)
		defer swept.Close()
	}

	saved, budget := s.Current, s.nextBudget()
	running, stopRunning := budget.running(ctx)
	defer stopRunning()
	dispatching, stopDispatch := context.WithCancel(running)
	queue := make(chan *batch, window*workers.Size())
	work := make(chan *batch)
	s.Current = nil
	var group errgroup.Group
	group.Go(func() error {
		defer close(queue)
		defer close(work)
		for _, target := range targets {
			j := &job{sweeper: s, budget: budget, swept: swept, twin: twin}
			j.prepare(target, workers, saved)
			saved = nil
			j.wanted, j.abandon = context.WithCancel(dispatching)
			j.dispatch(queue, work)
		}
		return nil
	})
	for range workers.Size() {
		group.Go(func() error {
			for b := range work {
				b.err = b.job.run(b)
				close(b.ready)
			}
			return nil
		})
	}
	defer func() {
		stopDispatch()
		for range queue {
		}
		_ = group.Wait() // each batch keeps its own error
	}()

	for b := range queue {
		j := b.job
		if !j.begun {
			j.begun = true
			j.triage.RetryKept(running)
			j.failFast()
			if j.Guided > 0 && !j.target.KeptOnly {
				j.loadFrontier(ctx)
			}
		}
		if b.runs > 0 {
			j.await(b)
			j.takeIn(running, b)
			if s.over {
				stopDispatch()
			}
			continue
		}
		j.finish(ctx, running)
		if s.over || ctx.Err() != nil {
			return
		}
	}
}

func (s *sweeper) count(t *result.Test) {
	s.done = append(s.done, t)
	s.runs += t.Runs
	s.failures += len(t.Failures)
	if s.Done != nil {
		s.Done(t)
	}
}

// planned is how many runs each test gets.
func (s *sweeper) planned() float64 { return s.seeds.Count() + float64(s.Guided) }
