// Package explain finds out why a run fails, from runs that are almost like it.
package explain

import (
	"context"
	"errors"

	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/minimize"
	"github.com/seedsweep/seedsweep/internal/wire"
)

const (
	// A sample has from minRuns to maxRuns, so that all of them together take about totalWork.
	minRuns   = 4
	maxRuns   = 40
	totalWork = minimize.DefaultWork / 16
)

// A Problem is a failing run.
type Problem struct {
	Request wire.Request
	Pool    *runner.Pool
	Fails   func(wire.Result) bool
	// Runs is the size of each sample. Zero chooses it by what a run costs.
	Runs int
	// Progress is told how many samples are done.
	Progress func(samples int)
}

// ErrPasses says that the run does not have the failure.
var ErrPasses = errors.New("the recorded run no longer has that failure")

// Explain leaves out each line of the run's script in turn. If it has no such lines, or fails without each, Explain
// looks for the moment at which the noise decided. The result is the same for any number of workers.
func Explain(ctx context.Context, p Problem) (e result.Explanation, err error) {
	if e.Run, err = p.trace(ctx, p.Request); err != nil {
		return e, err
	}
	if !p.Fails(e.Run) {
		return e, ErrPasses
	}
	if parts := partsOf(p.Request); len(parts) > 0 && len(parts) <= maxParts {
		err = p.sized(e.Run, 1+len(parts)).weigh(ctx, &e, parts)
	}
	if err == nil && e.Nearest == nil {
		err = p.sized(e.Run, usualSamples).locate(ctx, &e)
	}
	return e, err
}

// sized returns the problem with a size for each of so many samples.
func (p Problem) sized(run wire.Result, samples int) Problem {
	if p.Runs == 0 {
		p.Runs = int(min(max(totalWork/minimize.WorkOf(run)/int64(samples), minRuns), maxRuns))
	}
	return p
}

func (p Problem) trace(ctx context.Context, request wire.Request) (wire.Result, error) {
	request.Trace = true
	run, err := p.Pool.Run(ctx, request)
	if err == nil && run.Error != "" {
		err = errors.New(run.Error)
	}
	return run, err
}

func passes(run wire.Result) bool { return run.Error == "" && len(run.Failures) == 0 && !run.Skipped }
