package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/minimize"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// maxExamples is how many runs of one failure are shrunk, since one assertion can hide several bugs.
const maxExamples = 1 + corpus.MaxVariants

// explain gives a failure its reproducers, and finds out whether it needs a stall.
func (j *job) explain(ctx context.Context, f *Failure) error {
	f.Reproducer = reproducerOf(f, f.examples[0])
	// With no corpus, nobody would read the reproducer of a failure that they expect.
	if f.Kind == model.Nondeterminism || f.Expected && j.Store == nil || ctx.Err() != nil {
		return nil
	}
	if f.costly() && !f.hasSteps { // each further run would take seconds, and there is nothing to cut
		f.Reproducer.Scripted = true
		return nil
	}
	if err := j.shrinkExamples(ctx, f); err != nil {
		return fmt.Errorf("shrinking %s: %w", f.ID, err)
	}
	needed, err := j.needsStall(ctx, f)
	if err != nil {
		return fmt.Errorf("running %s without stalls: %w", f.ID, err)
	}
	f.NeedsLag = needed
	return nil
}

func reproducerOf(f *Failure, r wire.Request) *corpus.Reproducer {
	return &corpus.Reproducer{
		Package: f.Package, Test: f.Test, Kind: f.Kind, Name: f.Name, ID: f.ID, Settings: r.Settings, Env: f.Env, Flags: f.Flags,
		Tags:     build.OptionsOf(f.Build, r.Settings).Tags,
		Scenario: r.Scenario,
	}
}

// hasFailure returns a test of whether a run fails as f does.
func (j *job) hasFailure(f *Failure) func(wire.Result) bool {
	return func(r wire.Result) bool {
		return slices.ContainsFunc(r.Unexcused(j.excused), func(failure model.Failure) bool {
			return j.id(failure) == f.ID && j.expected(failure) == f.Expected
		})
	}
}

// shrinkExamples keeps the shortest result as the failure's reproducer, and those that end differently
// as its variants.
func (j *job) shrinkExamples(ctx context.Context, f *Failure) (err error) {
	examples := f.examples
	if j.NoShrink || f.costly() {
		examples = examples[:1]
	}
	var results []minimize.Result
	for _, example := range examples {
		var shrunk minimize.Result
		if shrunk, err = j.shrink(ctx, f, example); len(shrunk.Noise) > 0 {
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
			f.Reproducer, f.StepsBefore, f.Steps = reproducer(shrunk), shrunk.StepsBefore, corpus.CountSteps(shrunk.Steps)
			if !shrunk.Scripted {
				f.Steps = f.StepsBefore
			}
			if !j.NoShrink {
				f.ShrinkRuns = shrunk.Runs
			}
		} else if err == nil && !slices.ContainsFunc(results[:i], shrunk.Includes) {
			f.Variants = append(f.Variants, corpus.Saved{Reproducer: reproducer(shrunk)})
		}
	}
	return err
}

func (j *job) shrink(ctx context.Context, f *Failure, example wire.Request) (minimize.Result, error) {
	problem := minimize.Problem{
		Request: example, Kind: f.Kind, Same: j.hasFailure(f), NoShrink: j.NoShrink, Budget: j.Budget,
		Run: func(ctx context.Context, requests []wire.Request) ([]wire.Result, error) {
			results, err := j.poolFor(f.Inputs()).RunAll(ctx, requests)
			for i := 0; err == nil && i < len(results); i++ {
				err = j.takeStrays(ctx, f, requests[i], results[i])
			}
			return results, err
		},
		Progress: func(steps, runs int) {
			j.progress(fmt.Sprintf("shrinking %s: %d steps after %d runs", f.ID, steps, runs))
		},
	}
	if f.Kind == model.Panic && f.costly() {
		problem.Kind = model.Memory // a stack overflow takes as long as running out of memory
	}
	j.progress("shrinking " + f.ID)
	shrunk, err := minimize.Shrink(ctx, problem)
	if errors.Is(err, minimize.ErrPasses) {
		j.test.Notes = append(j.test.Notes, f.ID+" was not shrunk: "+err.Error())
		return minimize.Result{}, nil
	}
	return shrunk, err
}

// takeStrays records the failures of a candidate's run that no seed has had.
func (j *job) takeStrays(ctx context.Context, shrinking *Failure, request wire.Request, result wire.Result) error {
	for _, failure := range result.Unexcused(j.excused) {
		if result.Error != "" || j.byID[j.id(failure)] != nil || len(j.test.Failures) >= maxDistinct {
			continue
		}
		request.Explain = 0
		if err := j.claimRecord(ctx, failure); err != nil {
			return err
		}
		f, err := j.confirm(ctx, request, shrinking.Inputs(), result, failure)
		if err != nil {
			return err
		}
		if j.byID[j.id(failure)] = f; f.Count == 0 {
			f.MetWhile, f.FirstRun, f.stallFree = shrinking.ID, 0, result.Stalls == 0
		}
	}
	return nil
}

func (f *Failure) costly() bool { return cause.Costly(f.Record.Failure) }

// needsStall tells whether the failure stays away once stalls are off. Turning them off shifts the
// schedule too, so one passing run proves nothing: it takes enough fresh noise to have met the failure
// several times over.
func (j *job) needsStall(ctx context.Context, f *Failure) (bool, error) {
	if f.stallFree {
		return false, nil
	}
	rate := float64(max(1, f.Count)) / float64(max(1, j.test.Runs))
	if r := f.Reproducer.Rate; r.Failed > 0 {
		rate = float64(r.Failed) / float64(r.Runs)
	}
	tries := min(max(retryChunk, int(8/rate)), maxRetries)
	if f.costly() {
		tries = 2
	}
	requests := []wire.Request{f.examples[0], f.Reproducer.Request()}
	for i := range tries {
		requests = append(requests, f.Reproducer.Request().Under(FreshSeeds+uint64(i)))
	}
	for i := range requests {
		requests[i].Settings.Stall = 0
	}
	j.progress("running " + f.ID + " without stalls")
	for batch := range slices.Chunk(requests, retryChunk) {
		results, err := j.poolFor(f.Inputs()).RunAll(ctx, batch)
		if err != nil || slices.ContainsFunc(results, j.hasFailure(f)) {
			return false, err
		}
	}
	return true, nil
}
