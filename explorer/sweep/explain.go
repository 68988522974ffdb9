package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/cause"
	"github.com/seedsweep/seedsweep/explorer/minimize"
	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

// explain gives a failure its reproducer, and finds out whether it needs a stall.
func (j *job) explain(ctx context.Context, f *Failure) error {
	f.Reproducer = &corpus.Reproducer{
		Package: f.Package, Test: f.Test, Kind: f.Kind, Name: f.Name, ID: f.ID,
		Noise: f.Recipe, Seeded: true, Settings: f.Settings, Env: f.Env,
	}
	if f.Kind == wire.Nondeterminism || ctx.Err() != nil {
		return nil
	}
	if err := j.shrink(ctx, f); err != nil {
		return fmt.Errorf("shrinking %s: %w", f.ID, err)
	}
	needed, err := j.needsStall(ctx, f)
	if err != nil {
		return fmt.Errorf("running %s without stalls: %w", f.ID, err)
	}
	f.NeedsStall = needed
	return nil
}

// hasFailure returns a test of whether a run fails as f does.
func (j *job) hasFailure(f *Failure) func(wire.Result) bool {
	return func(r wire.Result) bool {
		return slices.ContainsFunc(r.Failures, func(failure wire.Failure) bool {
			return j.code.ID(f.Test, failure) == f.ID && cause.Expected(failure, j.target.Expect) == f.Expected
		})
	}
}

func (j *job) shrink(ctx context.Context, f *Failure) error {
	problem := minimize.Problem{
		Request: Request(f.Record), Kind: f.Kind, Run: j.pool.RunAll, Same: j.hasFailure(f), NoShrink: j.NoShrink,
		Progress: func(steps, _ int) { j.progress(fmt.Sprintf("shrinking %s: %d steps left", f.ID, steps)) },
	}
	if f.Kind == wire.Panic && f.costly() {
		problem.Kind = wire.Memory // a stack overflow takes as long as running out of memory
	}
	j.progress("shrinking " + f.ID)
	shrunk, err := minimize.Shrink(ctx, problem)
	if errors.Is(err, minimize.ErrPasses) {
		j.test.Notes = append(j.test.Notes, f.ID+" was not shrunk: "+err.Error())
		return nil
	}
	if len(shrunk.Noise) > 0 {
		r := f.Reproducer
		r.Script, r.Noise, r.Seeded, r.Rate = shrunk.Script, shrunk.Noise, shrunk.Seeded, shrunk.Rate
		f.StepsBefore, f.Steps = shrunk.StepsBefore, shrunk.Steps
		if !j.NoShrink {
			f.ShrinkRuns = shrunk.Runs
		}
	}
	return err
}

func (f *Failure) costly() bool { return cause.Costly(wire.Failure{Kind: f.Kind, Message: f.Message}) }

// needsStall tells whether the failure stays away once stalls are off. Turning them off shifts the
// schedule too, so one passing run proves nothing: it takes enough fresh noise to have met the failure
// several times over.
func (j *job) needsStall(ctx context.Context, f *Failure) (bool, error) {
	if f.stallFree {
		return false, nil
	}
	const (
		chunk = 32
		// freshSeeds is far from the seeds that people sweep.
		freshSeeds = 1 << 62
	)
	rate := float64(f.Count) / float64(j.test.Runs)
	if r := f.Reproducer.Rate; r.Failed > 0 {
		rate = float64(r.Failed) / float64(r.Runs)
	}
	tries := min(max(chunk, int(8/rate)), 2000)
	if f.costly() {
		tries = 2
	}
	requests := []wire.Request{Request(f.Record), f.Reproducer.Request()}
	for i := range tries {
		request := f.Reproducer.Request()
		request.Recipe = wire.Recipe{{Seed: freshSeeds + uint64(i)}}
		requests = append(requests, request)
	}
	for i := range requests {
		requests[i].Settings.Stall = 0
	}
	j.progress("running " + f.ID + " without stalls")
	for batch := range slices.Chunk(requests, chunk) {
		results, err := j.pool.RunAll(ctx, batch)
		if err != nil || slices.ContainsFunc(results, j.hasFailure(f)) {
			return false, err
		}
	}
	return true, nil
}
