// Package explain finds the moment at which a run's failure became certain.
//
// It repeats the start of the run, up to some count of draws, and lets fresh seeds decide the rest. How
// often those runs fail, as the count grows, shows which moments mattered.
package explain

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/internal/wire"
)

const (
	// firstSamples are spread evenly over the run, and maxSamples bounds them with those that narrow a rise down.
	firstSamples = 8
	maxSamples   = 64
	// rise is the least change between two samples that is narrowed down.
	rise = 0.25
)

// A Problem is a failing run.
type Problem struct {
	Request wire.Request
	Pool    *runner.Pool
	Fails   func(wire.Result) bool
	// Runs is the size of each sample.
	Runs int
	// Progress is told how many samples are done.
	Progress func(samples int)
}

// ErrPasses says that the run does not have the failure.
var ErrPasses = errors.New("the recipe no longer has that failure")

// Measure samples the run. The result is the same for any number of workers.
func Measure(ctx context.Context, p Problem) (result.Curve, error) {
	traced := p.Request
	traced.Trace = true
	run, err := p.Pool.Run(ctx, traced)
	if err == nil && !p.Fails(run) {
		err = ErrPasses
	}
	curve := result.Curve{Run: run}
	for i := uint64(0); i <= firstSamples && err == nil; i++ {
		err = p.sample(ctx, &curve, run.Draws*i/firstSamples)
	}
	for err == nil && len(curve.Samples) < maxSamples {
		i := steepest(curve)
		if i < 0 {
			break
		}
		err = p.sample(ctx, &curve, (curve.Samples[i].Draws+curve.Samples[i+1].Draws)/2)
	}
	return curve, err
}

// steepest returns the first of two neighbouring samples with the greatest rise and room between, or -1.
func steepest(c result.Curve) int {
	best, greatest := -1, rise
	for i := range len(c.Samples) - 1 {
		a, b := c.Samples[i], c.Samples[i+1]
		if change := b.Chance() - a.Chance(); change >= greatest && b.Draws-a.Draws > 1 {
			best, greatest = i, change
		}
	}
	return best
}

func (p Problem) sample(ctx context.Context, c *result.Curve, draws uint64) error {
	i, done := slices.BinarySearchFunc(c.Samples, draws, func(s result.Sample, draws uint64) int { return cmp.Compare(s.Draws, draws) })
	if done {
		return nil
	}
	p.Progress(len(c.Samples))
	requests := make([]wire.Request, p.Runs)
	for n := range requests {
		requests[n] = p.Request
		requests[n].Noise = p.Request.Noise.Branch(draws, runner.FreshSeeds+uint64(n))
	}
	results, err := p.Pool.RunAll(ctx, requests)
	if err != nil {
		return err
	}
	failed := len(slices.DeleteFunc(results, func(r wire.Result) bool { return !p.Fails(r) }))
	c.Samples = slices.Insert(c.Samples, i, result.Sample{Draws: draws, Failed: failed, Runs: p.Runs})
	return nil
}
