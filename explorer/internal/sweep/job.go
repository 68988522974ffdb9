package sweep

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/search"
	"github.com/seedsweep/seedsweep/explorer/internal/triage"
	"github.com/seedsweep/seedsweep/internal/model"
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
	// A run is suspect once it has taken this many times as long as any other.
	suspect = 5
)

// A job is the sweep of one test.
type job struct {
	*sweeper
	*tally
	budget
	triage *triage.Triage
	// workers run the target's own binary. swept runs the seeds, and twin runs them again under Options.Verify.
	workers, swept, twin *runner.Pool
	frontier             *search.Frontier
	// begun is set once the kept reproducers have been replayed.
	begun, stopped bool
	// globals are the binary's package variables, which globalsChecks runs have watched.
	globals       []build.Variable
	globalsChecks int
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

// prepare gives the job its tally and its triage, which go on from saved if that is not nil.
func (j *job) prepare(target plan.Target, workers *runner.Pool, saved *savedJob) {
	test := newTest(target)
	if saved != nil {
		test = saved.Test
	}
	j.tally, j.workers = newTally(target, test), workers
	j.triage = triage.New(target, test, workers, triage.Options{
		Store: j.Store, Recorded: j.Recorded, AllowRecorded: j.AllowRecorded, NoShrink: j.NoShrink, Log: j.Log, Progress: j.progress,
	})
	if saved != nil {
		j.restore(saved)
	}
}

func (j *job) request(recipe model.Recipe) wire.Request {
	return wire.Request{Test: j.target.Test, Settings: j.target.Settings, Scenario: model.Scenario{Noise: recipe}}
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
	request := j.request(model.Recipe{{Seed: b.first}})
	request.Runs = b.runs
	request.Coverage = j.Profile != nil
	start := time.Now()
	b.results, err = j.swept.Batch(j.wanted, request)
	if err == nil && j.Verify {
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
			j.report(result.Progress{Activity: fmt.Sprintf("a run from seed %d on is taking long", b.first), Waiting: time.Since(since)})
		}
	}
}

// takeIn counts a batch's runs, up to the one at which the test's sweep stops.
func (j *job) takeIn(ctx context.Context, b *batch) {
	err := b.err
	if err == nil {
		j.slowest = max(j.slowest, b.took)
	} else if errors.Is(err, triage.ErrOutOfTime) && j.test.Runs > 0 && j.isSuspect(b.took) {
		j.test.Doubts = append(j.test.Doubts, fmt.Sprintf("a run from seed %d on was still going when --for ran out, after far longer than any other", b.first))
	}
	for i := 0; i < b.runs && err == nil && !j.abandoned(); i++ {
		err = j.takeRun(ctx, search.Try{Recipe: model.Recipe{{Seed: b.first + uint64(i)}}}, b.results, b.reruns, i)
	}
	j.stopOn(ctx, err)
	if err == nil && j.wanted.Err() == nil && j.file.due() {
		j.saveCheckpoint(j)
	}
	j.progress("")
}

// isSuspect tells whether a run that was cut off after so long may have been about to fail.
func (j *job) isSuspect(took time.Duration) bool { return took > max(longRun, suspect*j.slowest) }

// takeRun counts the ith of some runs. reruns has their second runs under Options.Verify.
func (j *job) takeRun(ctx context.Context, try search.Try, runs, reruns []wire.Result, i int) error {
	var rerun *wire.Result
	if j.Verify {
		rerun = &reruns[i]
	}
	// A run with counters has had its own builds of the programs. Its frames are looked up in the ordinary ones.
	for _, pkg := range runs[i].Programs {
		if _, err := j.target.Binary.Program(ctx, pkg); err != nil {
			return err
		}
	}
	programs := j.target.Binary.Hashes(ctx, runs[i].Programs)
	examined, err := j.triage.Examine(ctx, j.request(try.Recipe), runs[i], rerun)
	if err != nil {
		return err
	}
	run := examined.Run
	if run.SharedDeath && !run.Slow {
		notes, err := j.globalsNotes(ctx, j.request(try.Recipe))
		if err != nil {
			return err
		}
		run.Notes = append(run.Notes, notes...)
	}
	j.add(run)
	j.test.Programs = union(j.test.Programs, programs)
	if j.frontier != nil {
		j.frontier.Observe(try, run)
		j.frontier.Programs = union(j.frontier.Programs, programs)
	}
	if j.Profile != nil {
		j.Profile.add(run.Blocks)
	}
	genuine := examined.Failed() && !j.looksUnsupported()
	if genuine && !j.file.exists { // or a resumed sweep would take its own failure for an old one
		j.saveCheckpoint(nil)
	}
	fails := j.triage.Count(examined, genuine)
	if fails {
		j.addCost(run)
	}
	if genuine {
		j.failFast()
	}
	if why := j.exhausted(); why != "" && !j.over {
		j.stop(why)
	}
	return nil
}

// failFast ends the sweep under Options.FailFast, if the test has a failure that nothing excuses.
func (j *job) failFast() {
	if j.FailFast && j.test.Unexpected() {
		j.over = true
		j.stop(result.FailFast)
	}
}

// abandoned tells whether the test's results are no longer wanted. Those that were in when time ran out still are.
func (j *job) abandoned() bool {
	return j.wanted.Err() != nil && !errors.Is(context.Cause(j.wanted), triage.ErrOutOfTime) || j.stopped
}

func (j *job) stopOn(ctx context.Context, err error) {
	if err != nil && j.wanted.Err() == nil && ctx.Err() == nil {
		j.test.AddError(err)
		j.stop("it could not run")
	}
}

// stop leaves the rest of the test's seeds.
func (j *job) stop(why string) {
	j.abandon()
	j.stopped = true
	if float64(j.test.Runs) < j.planned() && !j.target.KeptOnly {
		j.test.Stopped = why
	}
}

func (j *job) progress(activity string) { j.report(result.Progress{Activity: activity}) }

// report fills in how far the sweep is.
func (j *job) report(p result.Progress) {
	if j.Progress == nil {
		return
	}
	fraction := (float64(len(j.done)) + float64(j.test.Runs)/j.planned()) / float64(len(j.targets))
	if j.For > 0 {
		fraction = min(1, max(fraction, float64(time.Since(j.began))/float64(j.For)))
	}
	p.Test, p.Fraction = j.target.Test, fraction
	p.Runs = j.runs + j.test.Runs
	p.Failures = j.failures + len(j.test.Failures)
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
	// Even where only time bounds the sweep, a test that had very little of it must not pass without a word.
	if !j.stopped && j.For > 0 && (!j.Seeds.Endless || j.test.Runs <= firstSeeds) {
		j.stop("its share of --for was used up")
	}
	j.abandon()
	defer j.triage.Close()
	if ctx.Err() != nil && j.test.Runs == 0 {
		return
	}
	if running.Err() != nil && j.test.Runs == 0 && !j.target.KeptOnly {
		j.test.Doubts = append(j.test.Doubts, "--for ran out before its first run had ended")
	}
	j.setStatus()
	j.triage.Conclude()
	judge(j.test, j.Shard.Of == 0)
	if j.test.Status != result.Unsupported {
		shrinking, stopShrinking := j.shrinking(running)
		j.triage.ShrinkAll(shrinking)
		stopShrinking()
	}
	if j.Profile != nil {
		j.err = j.Profile.resolve(context.WithoutCancel(ctx), j.swept)
	}
	t := j.test
	if j.frontier != nil && j.Store != nil && ctx.Err() == nil {
		if err := j.Store.SaveFrontier(t.Package, t.Name, j.frontier.Frontier); err != nil {
			t.AddError(err)
		}
	}
	j.Log.Debug("swept", zap.String("package", t.Package), zap.String("test", t.Name), zap.String("status", string(t.Status)), zap.Int("runs", t.Runs))
	j.count(t)
	if ctx.Err() == nil && !j.over {
		j.Finished, j.TestBegan = j.done, time.Since(j.began)
		if j.frontier != nil || j.file.due() {
			j.saveCheckpoint(nil)
		}
	}
}
