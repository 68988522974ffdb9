package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/model/setting"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A Regression is what became of a kept reproducer.
type Regression struct {
	// Path is relative to the working directory, if it is below it.
	Path    string
	Known   string
	Verdict string
	Fails   bool
	// id is that of its failure.
	id string
}

// replayKept retries the test's kept reproducers. A failure that one of them has counts as the sweep's.
func (j *job) replayKept(ctx context.Context) {
	for _, k := range j.target.Known {
		j.known[k.ID] = k.Known
	}
	// Those with a known line go first, since they say what is excused in the others' runs.
	kept := slices.Clone(j.target.Kept)
	slices.SortStableFunc(kept, func(a, b corpus.Saved) int { return min(1, len(b.Known)) - min(1, len(a.Known)) })
	for _, k := range kept {
		j.progress("retrying " + filepath.Base(k.Path))
		err := j.replayOne(ctx, k)
		switch {
		case errors.Is(err, errOutOfTime):
			j.test.Doubts = append(j.test.Doubts, fmt.Sprintf("--for ran out while %s was being retried", shortPath(k.Path)))
		case err != nil && ctx.Err() == nil:
			j.test.addError(fmt.Errorf("%s: %w", shortPath(k.Path), err))
		}
	}
	if j.FailFast && j.test.Unexpected() {
		j.over = true
		j.stop("--fail-fast")
	}
}

func (j *job) replayOne(ctx context.Context, k corpus.Saved) error {
	k.Settings.Race = j.target.Settings.Race
	trial, err := Retry{
		Pool: j.poolFor(k.Inputs()), Reproducer: k.Reproducer, Settings: k.Settings, StepsOnly: k.Known != "",
		Known:    func(f model.Failure) bool { return j.known[j.id(f)] != "" },
		Progress: func(passed, needed int) { j.progress(filepath.Base(k.Path) + ": " + SeedsLeft(passed, needed)) },
	}.Run(ctx)
	if err != nil {
		return err
	}
	path := shortPath(k.Path)
	j.test.Regressions = append(j.test.Regressions, Regression{Path: path, Known: k.Known, Verdict: trial.Text, Fails: trial.Fails(), id: k.ID})
	// A known bug fails nothing if it is there, and so nothing if it may be.
	if trial.Verdict == Undecided && k.Known == "" {
		j.test.Doubts = append(j.test.Doubts, "the bug of "+path+" may still be there")
	}
	j.expect(trial.Result)
	if failure, ok := NamedIn(k.Reproducer, j.code, trial.Result); ok && trial.Verdict == StillFails {
		j.claim(k.Reproducer, failure)
		if id := j.id(failure); k.Known != "" && j.known[id] == "" {
			j.test.Notes = append(j.test.Notes, fmt.Sprintf("%s has the id %s, and now fails with %s; if that is the same bug, change its id line", path, k.ID, id))
		}
	}
	for _, failure := range trial.Result.Unexcused(j.excused) {
		f, err := j.causeOf(ctx, trial.Request, k.Inputs(), trial.Result, failure)
		if err != nil {
			return err
		}
		if f.Count == 0 && f.Kept == "" {
			f.Kept, f.FirstRun, f.stallFree = path, 0, true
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
func (j *job) expected(f model.Failure) bool {
	return cause.Expected(f, j.target.Expect) || j.known[j.id(f)] != ""
}

// excused tells whether a failure is expected, or was known to the corpus under Options.AllowKnown.
func (j *job) excused(f model.Failure) bool {
	before, had := j.Before[j.id(f)]
	return j.expected(f) || had && !before.Expected && j.AllowKnown
}

// poolFor returns workers that are started with the inputs, which a kept reproducer brings with it.
func (j *job) poolFor(inputs setting.Inputs) *runner.Pool {
	if inputs.Equal(j.pool.Inputs()) {
		return j.pool
	}
	key := fmt.Sprintf("%q", inputs)
	if j.otherPools[key] == nil {
		j.otherPools[key] = j.pool.With(inputs)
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
	o.Inputs = from.Inputs()
	workers := runner.New(target.Binary, o.Inputs, o.Workers)
	defer workers.Close()
	j := (&sweeper{Options: o, targets: 1}).newJob(target, workers, nil)
	defer j.closePools()
	// Those that the corpus has already are no news.
	recorded, _ := o.Store.List()
	for _, other := range recorded {
		j.byID[other.ID] = &Failure{Record: other}
	}

	trial, err := Retry{Pool: workers, Reproducer: from, Settings: from.Settings, StepsOnly: true}.Run(ctx)
	if err != nil {
		return nil, err
	}
	j.expect(trial.Result)
	failure, ok := j.code.Find(record.Test, record.ID, trial.Result)
	if !ok {
		return nil, fmt.Errorf("the reproducer no longer has failure %s, so there is nothing to shrink: it %s", record.ID, trial.Text)
	}
	j.claim(from, failure)
	f := &Failure{Record: record, Reproducer: from, examples: []wire.Request{trial.Request}}
	f.Expected, j.test.Failures = j.expected(failure), []*Failure{f}
	err = j.shrinkExamples(ctx, f)
	if f.Reproducer.Known = from.Known; f.Reproducer.Rate.Runs == 0 && f.Steps == record.Steps {
		f.Reproducer.Rate = from.Rate
	}
	f.Expected, f.StepsBefore, f.ShrinkRuns = record.Expected, max(record.StepsBefore, f.StepsBefore), record.ShrinkRuns+f.ShrinkRuns
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	f.Reproducer.Found = from.Found
	if err := f.save(j.Store, j.isStale(ctx, f)); err != nil {
		return nil, err
	}
	f.Variants, _ = o.Store.Variants(record)
	j.test.Runs, j.Before = record.Runs, history{record.ID: {}}
	j.explainAll(ctx, 1)
	return j.test, nil
}
