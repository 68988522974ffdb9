// Package minimize turns a failing run into the script of its reproducer.
package minimize

import (
	"context"
	"errors"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

// A Problem is a failing run, and the means to run others like it.
type Problem struct {
	// Request asks for the one run that fails. It may be scripted already.
	Request wire.Request
	// Kind is the failure's. A kind whose every run is costly gets a very small budget.
	Kind wire.Kind
	// Run returns one result for each request, in order. It may run them in parallel.
	Run func(context.Context, []wire.Request) ([]wire.Result, error)
	// Same tells whether a run has the same failure. It is never given a result with an Error.
	Same func(wire.Result) bool
	// NoShrink records the script and leaves it as it is.
	NoShrink bool
	// Budget bounds the runs. Zero chooses a bound by Kind.
	Budget int
	// Progress, if not nil, is told the steps left and the runs used after each batch.
	Progress func(steps, runs int)
}

// A Result is the smallest script that was seen to fail. Script, Noise, Seeded and Rate are the fields
// of a corpus.Reproducer.
type Result struct {
	Script []wire.Step
	Noise  wire.Recipe
	// Seeded tells that no script could be had, so that Noise must draw the steps too.
	Seeded bool
	// Rate is how often Script failed under fresh noise, if that was measured.
	Rate corpus.Rate
	// StepsBefore and Steps count actions and faults.
	StepsBefore, Steps int
	// Runs counts every run that was made.
	Runs int
}

// ErrPasses says that the problem's own request did not fail in the same way.
var ErrPasses = errors.New("the run to shrink does not fail the same way again")

// Shrink records the failing run's script and cuts it down. The result is the same however Run spreads
// its work. With an error, such as the context's, it still returns the best reproducer so far.
func Shrink(ctx context.Context, p Problem) (Result, error) {
	request := p.Request
	request.Runs, request.Record, request.Trace = 1, true, false
	best := Result{Script: request.Script, Noise: request.Recipe, Seeded: !request.Scripted}
	results, err := p.Run(ctx, []wire.Request{request})
	if err != nil {
		return best, err
	}
	best.Runs = 1
	if results[0].Error != "" || !p.Same(results[0]) {
		return best, ErrPasses
	}
	if !results[0].Truncated {
		best.Script, best.Seeded = results[0].Script, false
	}
	for _, step := range best.Script {
		if step.Kind == wire.Action || step.Kind == wire.Fault {
			best.Steps++
		}
	}
	best.StepsBefore = best.Steps
	return best, nil
}
