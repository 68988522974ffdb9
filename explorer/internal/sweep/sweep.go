// Package sweep runs tests over many seeds, and turns the runs that fail into distinct, replayed and
// shrunk failures.
//
// Workers run batches of seeds in any order, but one goroutine takes in the results, strictly in the order
// of test and seed. Everything that is decided (counts, first runs, when to stop) is decided there,
// and so is the same for any number of workers on any host.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/search"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/model/setting"
	"github.com/seedsweep/seedsweep/internal/wire"
)

const (
	// batchTime is how long a batch should take: far more than a round trip, far less than a person notices.
	batchTime = 20 * time.Millisecond
	maxBatch  = 256
	// window is how many batches a worker may be ahead of the oldest unfinished one. It bounds memory.
	window = 32
	// longRun is when the progress line starts to say that a run is taking long.
	longRun = 2 * time.Second
	// A run that is cut off may have been about to fail if it has taken suspect times as long as any other.
	suspect = 5
)

// Options say how to sweep.
type Options struct {
	Seeds Seeds
	// Shard picks a part of the seeds.
	Shard Shard
	// For, if not zero, is the time that the sweep may take, of which Planned has gone on finding the tests.
	For, Planned time.Duration
	// AllowKnown keeps the failures that Store already has from failing the sweep.
	AllowKnown bool
	// Guided is how many further runs of each test branch from what earlier ones discovered.
	Guided int
	// Profile, if not nil, is given the statements that runs execute.
	Profile *Profile
	// Workers is how many runs go on at once. Zero means one at a time, each in a fresh process.
	Workers int
	Inputs  setting.Inputs
	// Verify runs every seed twice and compares.
	Verify bool
	// FailFast ends the sweep at its first unexpected failure.
	FailFast bool
	NoShrink bool
	// Budget is the runs that shrinking one example may take. Zero leaves it to the kind of failure.
	Budget int
	// Store is where failures are saved. If it is nil, nothing is written.
	Store *corpus.Store
	Log   *zap.Logger
	// Progress and Done may be nil. Done is given each test as it is finished. Neither is called concurrently.
	Progress func(Progress)
	Done     func(*Test)
	// Tell, which may be nil, is given news of the checkpoint.
	Tell func(string)
}

// Progress says how far a sweep is.
type Progress struct {
	Test string
	// Fraction is how much of the whole sweep is done, from 0 to 1.
	Fraction float64
	// Runs and Failures, the distinct ones, are over all tests.
	Runs, Failures int
	// Activity is empty while seeds are being swept.
	Activity string
	// Waiting is how long the oldest run has been going, if that is unusually long.
	Waiting time.Duration
}

// A sweeper holds what outlasts one package.
type sweeper struct {
	Options
	targets        int
	done           []*Test
	runs, failures int // of the tests in done
	// over is set when no further test should be swept.
	over bool
	err  error
	// seeds are the shard's.
	seeds Seeds
	began time.Time

	checkpoint
	// name is the checkpoint's, if there is a store. dirty tells that its file may exist.
	name                     string
	savedAt                  time.Time
	dirty, madeStore, warned bool
}

// Run sweeps the targets, of which those of one binary must be adjacent. It resumes an unfinished sweep of the same
// targets and options. It returns an error only when
// ctx ends or a profile cannot be made, and then with what it had found.
func Run(ctx context.Context, targets []plan.Target, o Options) ([]*Test, error) {
	if err := instrument(ctx, targets, o); err != nil {
		return nil, err
	}
	s := &sweeper{Options: o, targets: len(targets), seeds: o.Seeds.Part(o.Shard), began: time.Now().Add(-o.Planned), savedAt: time.Now()}
	s.TestBegan = o.Planned
	s.resume(targets)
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
		s.dropCheckpoint()
	}
	return s.done, cmp.Or(context.Cause(ctx), s.err)
}

// instrument builds the binaries with counters before the clock starts, since Options.For does not count builds.
func instrument(ctx context.Context, targets []plan.Target, o Options) error {
	for _, t := range targets {
		if o.For > 0 && (o.Guided > 0 || o.Profile != nil) && !t.KeptOnly {
			if _, err := t.Binary.Instrumented(ctx, o.Guided > 0, o.Profile != nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// A job is the sweep of one test.
type job struct {
	*sweeper
	*tally
	budget
	// swept runs the seeds. It is pool, unless that lacks the counters for a profile.
	pool, twin, swept *runner.Pool
	frontier          *search.Frontier
	otherPools        map[string]*runner.Pool
	// begun is set once the kept reproducers have been replayed.
	begun, stopped bool
	// slowest is the longest that a batch has taken.
	slowest time.Duration
	// wanted ends when no more of the test's seeds should be run.
	wanted    context.Context
	abandon   context.CancelFunc
	batchSize atomic.Int64
}

// A batch is some consecutive seeds of one test. One with no seeds marks the end of its test.
type batch struct {
	job   *job
	first uint64
	runs  int

	ready           chan struct{} // closed once the fields below are set
	results, reruns []wire.Result
	err             error
	took            time.Duration
}

// sweepPackage sweeps tests of one binary. Their batches form one queue, so workers go on to the
// next test while the last seeds of this one are still running.
func (s *sweeper) sweepPackage(ctx context.Context, targets []plan.Target) {
	workers := runner.New(targets[0].Binary, s.Inputs, s.Workers)
	defer workers.Close()
	twin := workers.Twin()
	defer twin.Close()
	swept := workers
	if s.Profile != nil && slices.ContainsFunc(targets, func(t plan.Target) bool { return !t.KeptOnly }) {
		binary, err := targets[0].Binary.Instrumented(ctx, s.Guided > 0, true)
		if s.err = err; err != nil {
			return
		}
		swept = runner.New(binary, s.Inputs, s.Workers)
		defer swept.Close()
	}

	saved, budget := s.Current, s.nextBudget()
	running, stopRunning := budget.running(ctx)
	defer stopRunning()
	dispatching, stopDispatch := context.WithCancel(running)
	queue, work := make(chan *batch, window*workers.Size()), make(chan *batch)
	s.Current = nil
	var group errgroup.Group
	group.Go(func() error {
		defer close(queue)
		defer close(work)
		for _, target := range targets {
			j := s.newJob(target, workers, twin)
			j.swept, j.budget = swept, budget
			if saved != nil {
				j.restore(saved)
				saved = nil
			}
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
			j.replayKept(running)
			if j.Guided > 0 && !j.target.KeptOnly {
				j.loadFrontier()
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

func (s *sweeper) newJob(target plan.Target, workers, twin *runner.Pool) *job {
	return &job{sweeper: s, tally: newTally(target), pool: workers, twin: twin, otherPools: map[string]*runner.Pool{}}
}

// dispatch queues the test's batches in order, and hands each to the next free worker.
func (j *job) dispatch(queue, work chan<- *batch) {
	j.batchSize.Store(1)
	begun := j.test.Runs > 0
	for first, runs := range j.seeds.after(uint64(j.test.Runs)).batches(func() int { return int(j.batchSize.Load()) }) {
		if j.target.KeptOnly || j.wanted.Err() != nil || begun && passed(j.seedsEnd) {
			break
		}
		begun = true
		b := &batch{job: j, first: first, runs: runs, ready: make(chan struct{})}
		queue <- b
		work <- b
	}
	queue <- &batch{job: j}
}

func (j *job) run(b *batch) (err error) {
	request := wire.Request{Test: j.target.Test, Settings: j.target.Settings, Scenario: model.FromSeed(b.first), Runs: b.runs, Coverage: j.Profile != nil}
	start := time.Now()
	if b.results, err = j.swept.Batch(j.wanted, request); err == nil && j.Verify {
		b.reruns, err = j.twin.Batch(j.wanted, request)
	}
	b.took = time.Since(start)
	// Growth is gradual, since one quick run says little of the next.
	fitting := int64(batchTime) * int64(b.runs) / max(1, int64(time.Since(start)))
	j.batchSize.Store(max(1, min(fitting, 2*j.batchSize.Load(), maxBatch)))
	return err
}

// await waits for a batch, and says so if that takes long.
func (j *job) await(b *batch) {
	since := time.Now()
	for {
		select {
		case <-b.ready:
			return
		case <-time.After(longRun):
			j.report(Progress{Activity: fmt.Sprintf("a run from seed %d on is taking long", b.first), Waiting: time.Since(since)})
		}
	}
}

// takeIn counts a batch's runs, up to the one at which the test's sweep stops.
func (j *job) takeIn(ctx context.Context, b *batch) {
	err := b.err
	if err == nil {
		j.slowest = max(j.slowest, b.took)
	} else if errors.Is(err, errOutOfTime) && j.test.Runs > 0 && b.took > max(longRun, suspect*j.slowest) {
		j.test.Doubts = append(j.test.Doubts, fmt.Sprintf("a run from seed %d on was still going when --for ran out, after far longer than any other", b.first))
	}
	for i := 0; i < b.runs && err == nil && !j.abandoned(); i++ {
		var rerun *wire.Result
		if j.Verify {
			rerun = &b.reruns[i]
		}
		err = j.takeRun(ctx, search.Try{Recipe: model.Recipe{{Seed: b.first + uint64(i)}}}, b.results[i], rerun)
	}
	j.stopOn(ctx, err)
	if err == nil && j.wanted.Err() == nil && time.Since(j.savedAt) > checkpointEvery {
		j.saveCheckpoint(j)
	}
	j.progress("")
}

// abandoned tells whether the test's results are no longer wanted. Those that were in when time ran out still are.
func (j *job) abandoned() bool {
	return j.wanted.Err() != nil && !errors.Is(context.Cause(j.wanted), errOutOfTime) || j.stopped
}

func (j *job) stopOn(ctx context.Context, err error) {
	if err != nil && j.wanted.Err() == nil && ctx.Err() == nil {
		j.test.addError(err)
		j.stop("it could not run")
	}
}

// planned is how many runs each test gets.
func (s *sweeper) planned() float64 { return s.seeds.Count() + float64(s.Guided) }

// stop leaves the rest of the test's seeds.
func (j *job) stop(why string) {
	j.abandon()
	j.stopped = true
	if float64(j.test.Runs) < j.planned() && !j.target.KeptOnly {
		j.test.Stopped = why
	}
}

func (j *job) progress(activity string) { j.report(Progress{Activity: activity}) }

// report fills in how far the sweep is.
func (j *job) report(p Progress) {
	if j.Progress == nil {
		return
	}
	fraction := (float64(len(j.done)) + float64(j.test.Runs)/j.planned()) / float64(j.targets)
	if j.For > 0 {
		fraction = min(1, max(fraction, float64(time.Since(j.began))/float64(j.For)))
	}
	p.Test, p.Fraction = j.target.Test, fraction
	p.Runs, p.Failures = j.runs+j.test.Runs, j.failures+len(j.test.Failures)
	j.Progress(p)
}

// finish settles the test's status, and shrinks and saves its failures.
func (j *job) finish(ctx, running context.Context) {
	if j.frontier != nil && j.wanted.Err() == nil && j.test.Skipped < j.test.Runs && !j.looksUnsupported() {
		j.stopOn(running, j.search(running))
	}
	if ctx.Err() != nil && j.test.Stopped == "" {
		j.stop("interrupted")
	}
	if !j.stopped && j.For > 0 && !j.Seeds.Endless {
		j.stop("its share of --for was used up")
	}
	j.abandon()
	defer j.closePools()
	if ctx.Err() != nil && j.test.Runs == 0 {
		return
	}
	if running.Err() != nil && j.test.Runs == 0 && !j.target.KeptOnly {
		j.test.Doubts = append(j.test.Doubts, "--for ran out before its first run had ended")
	}
	j.conclude()
	j.test.judge(j.Shard.Of == 0)
	if j.test.Status != Unsupported {
		shrinking, stopShrinking := j.shrinking(running)
		j.explainAll(shrinking, 0)
		stopShrinking()
	}
	if j.Profile != nil {
		j.err = j.Profile.resolve(context.WithoutCancel(ctx), j.swept)
	}
	t := j.test
	if j.frontier != nil && j.Store != nil && ctx.Err() == nil {
		if err := j.Store.SaveFrontier(t.Package, t.Name, j.frontier.Frontier); err != nil {
			t.addError(err)
		}
	}
	j.Log.Debug("swept", zap.String("package", t.Package), zap.String("test", t.Name), zap.String("status", string(t.Status)), zap.Int("runs", t.Runs))
	j.count(t)
	if ctx.Err() == nil && !j.over {
		j.Finished, j.TestBegan = j.done, time.Since(j.began)
		if j.frontier != nil || time.Since(j.savedAt) > checkpointEvery {
			j.saveCheckpoint(nil)
		}
	}
}

func (s *sweeper) count(t *Test) {
	s.done, s.runs, s.failures = append(s.done, t), s.runs+t.Runs, s.failures+len(t.Failures)
	if s.Done != nil {
		s.Done(t)
	}
}

// explainAll shrinks and saves the failures from a position on, and those that are met on the way.
func (j *job) explainAll(ctx context.Context, first int) {
	for i := first; i < len(j.test.Failures); i++ {
		f := j.test.Failures[i]
		j.Before.mark(j.test, j.AllowKnown)
		if f.Count == 0 && f.Kept != "" {
			continue // it has its reproducer, and no recipe to record
		}
		if err := j.explain(ctx, f); err != nil && ctx.Err() == nil {
			j.test.addError(err)
		}
		f.noteRate()
		if err := f.save(j.Store, j.isStale(ctx, f)); err != nil {
			j.test.addError(err)
		}
	}
}
