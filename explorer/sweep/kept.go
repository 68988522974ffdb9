package sweep

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/cause"
	"github.com/seedsweep/seedsweep/explorer/plan"
	"github.com/seedsweep/seedsweep/explorer/pool"
	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

// A Regression is what became of a kept reproducer.
type Regression struct {
	// Path is relative to the working directory, if it is below it.
	Path    string
	Known   string
	Verdict string
	Fails   bool
}

// replayKept replays the test's kept reproducers. A failure that one of them has counts as the sweep's.
func (j *job) replayKept(ctx context.Context) {
	kept, damaged := corpus.ReadKept(j.target.Binary.Package.Dir)
	for _, err := range damaged {
		j.test.addError(err)
	}
	kept = slices.DeleteFunc(kept, func(k corpus.Kept) bool { return k.Test != j.target.Test })
	for _, k := range kept {
		if k.Known != "" && k.ID != "" {
			j.known[k.ID] = k.Known
		}
	}
	for _, k := range kept {
		j.progress("replaying " + filepath.Base(k.Path))
		if err := j.replayOne(ctx, k); err != nil && ctx.Err() == nil {
			j.test.addError(fmt.Errorf("%s: %w", shortPath(k.Path), err))
		}
	}
	if j.FailFast && j.test.Unexpected() {
		j.over = true
		j.stop("--fail-fast")
	}
}

func (j *job) replayOne(ctx context.Context, k corpus.Kept) error {
	if k.Settings.Race && !j.target.Settings.Race {
		j.test.Regressions = append(j.test.Regressions, Regression{Path: shortPath(k.Path), Verdict: "was not run: it needs --race"})
		return nil
	}
	k.Settings.Race = j.target.Settings.Race
	trial, err := Retry(ctx, j.poolFor(k.Env), k.Reproducer, k.Settings)
	if err != nil || trial.Result.Skipped {
		return err
	}
	j.test.Regressions = append(j.test.Regressions, Regression{Path: shortPath(k.Path), Known: k.Known, Verdict: trial.String(), Fails: trial.Fails()})
	j.expect(trial.Result)
	for _, failure := range trial.Result.Failures {
		// A reproducer with no id of its own excuses what it names. One with an id excuses just that.
		if k.Known != "" && k.ID == "" && Names(k.Reproducer, failure) {
			j.known[j.code.ID(k.Test, failure)] = k.Known
		}
		f, err := j.causeOf(ctx, trial.Request, k.Env, trial.Result, failure)
		if err != nil {
			return err
		}
		if f.Count == 0 && f.Kept == "" {
			f.Kept, f.FirstRun, f.stallFree = shortPath(k.Path), 0, true
			f.Reproducer = reproducerOf(f, trial.Request)
		}
	}
	return nil
}

func shortPath(path string) string {
	dir, _ := os.Getwd()
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// expected tells whether an explorer.Expect option or a known line names a failure.
func (j *job) expected(f wire.Failure) bool {
	return cause.Expected(f, j.target.Expect) || j.known[j.code.ID(j.target.Test, f)] != ""
}

// poolFor returns workers whose runs see env, which a kept reproducer brings with it.
func (j *job) poolFor(env []string) *pool.Pool {
	if slices.Equal(env, j.Env) {
		return j.pool
	}
	key := strings.Join(env, "\x00")
	if j.otherPools[key] == nil {
		j.otherPools[key] = pool.New(j.target.Binary, env, j.Workers)
	}
	return j.otherPools[key]
}

func (j *job) closePools() {
	for _, p := range j.otherPools {
		p.Close()
	}
}

// Reshrink goes on shrinking a recorded failure from its reproducer, and saves the result if it is no worse.
// The first of the test's failures is that one; others were met on the way.
func Reshrink(ctx context.Context, target plan.Target, record corpus.Record, from *corpus.Reproducer, o Options) (*Test, error) {
	o.Env = from.Env
	workers := pool.New(target.Binary, o.Env, o.Workers)
	defer workers.Close()
	j := (&sweeper{Options: o, targets: 1}).newJob(target, workers, nil)
	defer j.closePools()
	// Those that the corpus has already are no news.
	recorded, _ := o.Store.List()
	for _, other := range recorded {
		j.byID[other.ID] = &Failure{Record: other}
	}

	trial, err := Retry(ctx, workers, from, from.Settings)
	if err != nil {
		return nil, err
	}
	j.expect(trial.Result)
	failure, ok := j.code.Find(record.Test, record.ID, trial.Result)
	if !ok {
		return nil, fmt.Errorf("the reproducer no longer has failure %s, so there is nothing to shrink: it %v", record.ID, trial)
	}
	f := &Failure{Record: record, Reproducer: from, examples: []wire.Request{trial.Request}}
	f.Expected, j.test.Failures = j.expected(failure), []*Failure{f}
	err = j.shrinkExamples(ctx, f)
	if f.Reproducer.Known = from.Known; f.Reproducer.Rate.Runs == 0 && f.Steps == record.Steps {
		f.Reproducer.Rate = from.Rate
	}
	f.Expected, f.StepsBefore, f.ShrinkRuns = record.Expected, max(record.StepsBefore, f.StepsBefore), record.ShrinkRuns+f.ShrinkRuns
	if f.Variants, _ = o.Store.Variants(record); err != nil && ctx.Err() == nil {
		return nil, err
	}
	if err := f.save(j.Store); err != nil {
		return nil, err
	}
	j.test.Runs, j.Before = record.Runs, history{record.ID: {}}
	j.explainAll(ctx, 1)
	return j.test, nil
}
