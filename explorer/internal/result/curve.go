package result

import "github.com/seedsweep/seedsweep/internal/wire"

// A Sample is the chance of failing once some of a run is fixed.
type Sample struct {
	Draws        uint64
	Failed, Runs int
}

// Chance returns the share of the runs that failed.
func (s Sample) Chance() float64 { return float64(s.Failed) / float64(s.Runs) }

// A Curve is a failing run, and samples along it in order.
type Curve struct {
	Run     wire.Result
	Samples []Sample
}

// Turning returns the samples on either side of the greatest rise.
func (c Curve) Turning() (before, after Sample) {
	before, after = c.Samples[0], c.Samples[0]
	for i := range len(c.Samples) - 1 {
		if a, b := c.Samples[i], c.Samples[i+1]; b.Failed-a.Failed > after.Failed-before.Failed {
			before, after = a, b
		}
	}
	return before, after
}

// Certain returns the first sample from which every run failed.
func (c Curve) Certain() Sample {
	i := len(c.Samples) - 1
	for i > 0 && c.Samples[i-1].Failed == c.Samples[i-1].Runs {
		i--
	}
	return c.Samples[i]
}
