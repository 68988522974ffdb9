package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/minimize"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// maxExamples is how many runs of one failure are shrunk, since one assertion can hide several bugs.
const maxExamples = 1 + corpus.MaxVariants

// ShrinkAll shrinks and saves the test's failures, and those that are met on the way.
func (t *Triage) ShrinkAll(ctx context.Context) { t.shrinkFrom(ctx, 0) }

func (t *Triage) shrinkFrom(ctx context.Context, first int) {
	for i := first; i < len(t.findings); i++ {
		f := t.findings[i]
		t.Recorded.mark(t.test, t.AllowRecorded)
		if f.Count == 0 && f.Kept != "" {
			continue // it has its reproducer, and no recipe to record
		}
		if err := t.reduce(ctx, f); err != nil && ctx.Err() == nil {
			t.test.AddError(err)
		}
		f.noteRate()
		if err := t.saveShrunk(ctx, f); err != nil {
			t.test.AddError(err)
		}
	}
}

// reduce gives a failure its reproducers, and finds out what it needs.
func (t *Triage) reduce(ctx context.Context, f *finding) error {
	f.Reproducer = reproducerOf(f, f.Examples[0])
	// With no corpus, nobody would read the reproducer of a failure that they expect.
	if f.Kind == model.Nondeterminism || f.Expected && t.Store == nil || ctx.Err() != nil {
		return nil
	}
	if f.costly() && !f.HasSteps { // each further run would take seconds, and there is nothing to cut
		f.Reproducer.Scripted = true
		return nil
	}
	if err := t.shrinkExamples(ctx, f); err != nil {
		return fmt.Errorf("shrinking %s: %w", f.ID, err)
	}
	return t.findNeeds(ctx, f)
}

func reproducerOf(f *finding, r wire.Request) *corpus.Reproducer {
	reproducer := f.AsReproducer()
	reproducer.Scenario, reproducer.Settings = r.Scenario, r.Settings
	reproducer.Tags = build.OptionsOf(f.Build, r.Settings).Tags
	return reproducer
}

// hasFailure returns a test of whether a run fails as f does.
func (t *Triage) hasFailure(f *finding) func(wire.Result) bool {
	return func(r wire.Result) bool {
		return slices.ContainsFunc(r.Unexcused(t.excused), func(failure model.Failure) bool {
			return t.id(failure) == f.ID && t.expected(failure) == f.Expected
		})
	}
}

// shrinkExamples keeps the shortest result as the failure's reproducer, and those that end differently
// as its variants.
func (t *Triage) shrinkExamples(ctx context.Context, f *finding) (err error) {
	examples := f.Examples
	if t.NoShrink || f.costly() {
		examples = examples[:1]
	}
	var results []minimize.Result
	work := minimize.DefaultWork
	for i := 0; i < len(examples) && work > minimize.DefaultWork/2; i++ {
		var shrunk minimize.Result
		shrunk, err = t.shrink(ctx, f, examples[i], work)
		work -= shrunk.Work
		if len(shrunk.Noise) > 0 {
			results = append(results, shrunk)
		}
		if err != nil {
			break
		}
	}
	reproducer := func(shrunk minimize.Result) *corpus.Reproducer {
		r := reproducerOf(f, examples[0])
		r.Scenario, r.Rate = shrunk.Scenario, shrunk.Rate
		return r
	}
	slices.SortStableFunc(results, func(a, b minimize.Result) int { return corpus.Compare(reproducer(a), reproducer(b)) })
	for i, shrunk := range results {
		if i == 0 {
			f.Reproducer = reproducer(shrunk)
			f.StepsBefore = shrunk.StepsBefore
			f.Unfinished = shrunk.Unfinished && !t.NoShrink
			f.Steps = corpus.CountSteps(shrunk.Steps)
			if !shrunk.Scripted {
				f.Steps = f.StepsBefore
			}
			if !t.NoShrink {
				f.ShrinkRuns = shrunk.Runs
			}
		} else if err == nil && !slices.ContainsFunc(results[:i], shrunk.Includes) {
			f.Variants = append(f.Variants, corpus.Saved{Reproducer: reproducer(shrunk)})
		}
	}
	return err
}

func (t *Triage) shrink(ctx context.Context, f *finding, example wire.Request, work int64) (minimize.Result, error) {
	problem := minimize.Problem{
		Request: example, Kind: f.Kind, Same: t.hasFailure(f), NoShrink: t.NoShrink, Budget: t.Budget, Work: work,
		Run: func(ctx context.Context, requests []wire.Request) ([]wire.Result, error) {
			results, err := t.poolFor(f.Inputs).RunAll(ctx, requests)
			for i := 0; err == nil && i < len(results); i++ {
				err = t.enterOthers(ctx, f, requests[i], results[i])
			}
			return results, err
		},
		Progress: func(steps, runs int) {
			t.Progress(fmt.Sprintf("shrinking %s: %d steps after %d runs", f.ID, steps, runs))
		},
	}
	if f.Overflow {
		problem.Kind = model.Memory // a stack overflow takes as long as running out of memory
	}
	t.Progress("shrinking " + f.ID)
	shrunk, err := minimize.Shrink(ctx, problem)
	t.Log.Debug("shrunk a run", zap.String("id", f.ID), zap.Int("steps", corpus.CountSteps(shrunk.Steps)), zap.Stringer("rate", shrunk.Rate),
		zap.Int("runs", shrunk.Runs), zap.Int64("work", shrunk.Work))
	if errors.Is(err, minimize.ErrPasses) {
		t.test.Notes = append(t.test.Notes, f.ID+" was not shrunk: "+err.Error())
		return minimize.Result{}, nil
	}
	return shrunk, err
}

// enterOthers records the failures of a candidate's run that no seed has had.
func (t *Triage) enterOthers(ctx context.Context, shrinking *finding, request wire.Request, run wire.Result) error {
	for _, failure := range run.Unexcused(t.excused) {
		if run.Error != "" || t.byID[t.id(failure)] != nil || len(t.test.Failures) >= MaxFindings {
			continue
		}
		request.Explain = 0
		if err := t.claimRecord(ctx, failure); err != nil {
			return err
		}
		f, err := t.confirm(ctx, request, shrinking.Inputs, run, failure)
		if err != nil {
			return err
		}
		t.byID[t.id(failure)] = f
		if f.Count == 0 {
			f.MetWhile = shrinking.ID
			f.FirstRun = 0
			f.LagFree = run.Lags == 0
		}
	}
	return nil
}

func (f *finding) costly() bool { return cause.Costly(f.Failure) }

// Reshrink goes on shrinking a recorded failure from its reproducer, with a pool that has the reproducer's inputs,
// and saves the result if it is no worse. The first of the test's failures is that one; others were met on the way.
func Reshrink(ctx context.Context, binary *build.Binary, pool *runner.Pool, record corpus.Record, from *corpus.Reproducer, o Options) (*result.Test, error) {
	target := plan.Target{Binary: binary, Test: record.Test, Settings: record.Settings}
	t := New(target, &result.Test{Package: binary.Package.Path, Name: record.Test}, pool, o)
	defer t.Close()
	// Those that the corpus has already are no news.
	recorded, _ := o.Store.List()
	for _, other := range recorded {
		t.byID[other.ID] = &finding{Finding: &result.Finding{Record: other}}
	}

	trial, err := Retry{Pool: pool, Reproducer: from, Settings: from.Settings, StepsOnly: true}.Run(ctx)
	if err != nil {
		return nil, err
	}
	t.expect(trial.Result)
	failure, ok := t.code.Find(record.Test, record.ID, trial.Result)
	if !ok {
		return nil, fmt.Errorf("the reproducer no longer has failure %s, so there is nothing to shrink: it %s", record.ID, trial.Text)
	}
	t.claim(from, failure)
	f := &finding{Finding: &result.Finding{Record: record, Reproducer: from}}
	f.Examples = []wire.Request{trial.Request}
	f.Expected = t.expected(failure)
	t.add(f)
	if err := t.shrinkExamples(ctx, f); err != nil && ctx.Err() == nil {
		return nil, err
	}
	f.Reproducer.Accepted = from.Accepted
	f.Reproducer.Found = from.Found
	if f.Reproducer.Rate.Runs == 0 && corpus.FormatScript(f.Reproducer.Steps) == corpus.FormatScript(from.Steps) {
		f.Reproducer.Rate, f.Reproducer.Holds = from.Rate, from.Holds
	}
	f.StepsBefore = max(record.StepsBefore, f.StepsBefore)
	f.ShrinkRuns += record.ShrinkRuns
	f.ShrunkFingerprint = 0
	err = f.save(t.Store, t.isStale(ctx, f), func() {
		t.describeShrunk(ctx, f)
		f.Expected = record.Expected
	})
	if err != nil {
		return nil, err
	}
	f.Variants, _ = o.Store.Variants(record)
	t.test.Runs = record.Runs
	t.Recorded = History{record.ID: {}}
	t.shrinkFrom(ctx, 1)
	return t.test, nil
}
