package minimize

import (
	"context"

	"github.com/seedsweep/seedsweep/internal/wire"
)

// Work stands for CPU time in what a run counts, so that no result depends on the machine or its load.
// Its unit is a scheduling point.
const (
	// DefaultWork is what shrinking one failure may take. A point of etcd costs about 0.1 µs.
	DefaultWork int64 = 800_000_000
	// programWork is the cost of a point in a run with programs, whose processes take turns through the host's kernel.
	programWork = 2
	// startWork is the cost of a run that does nothing.
	startWork = 2000
)

// WorkOf returns what a run cost.
func WorkOf(run wire.Result) int64 {
	if len(run.Programs) > 0 {
		return startWork + programWork*int64(run.Points)
	}
	return startWork + int64(run.Points)
}

// meter makes p.Run add up its work.
func (p *Problem) meter(total *int64) {
	run := p.Run
	p.Run = func(ctx context.Context, requests []wire.Request) ([]wire.Result, error) {
		results, err := run(ctx, requests)
		for _, result := range results {
			*total += WorkOf(result)
		}
		return results, err
	}
}

// workLeft returns what shrink.ProblemOf.Work should be, once some is spent.
func (p Problem) workLeft(spent int64) int64 {
	if p.Budget > 0 || p.Work == 0 || costly(p.Kind) { // a number of runs is the bound
		return 0
	}
	return max(1, p.Work-spent)
}
