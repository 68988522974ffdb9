package sweep

import (
	"context"
	"time"

	"github.com/seedsweep/seedsweep/explorer/internal/triage"
)

// seedShare is the part of a test's time that goes to runs. The rest is kept for shrinking, and passes to
// the next test if nothing failed.
const seedShare = 0.8

// grace is how long past its share a test may go on, to end the runs that it has begun. The sweep as a whole gets
// no more than that either.
const grace = 3 * time.Second

// A budget is one test's part of Options.For. The zero value has no bounds.
type budget struct{ seedsEnd, guidedEnd, end, cutOff time.Time }

// nextBudget shares the time that is left among the tests that are.
func (s *sweeper) nextBudget() budget {
	if s.For == 0 {
		return budget{}
	}
	// A resumed test goes on with what it had.
	start := s.began.Add(s.TestBegan)
	share := (s.For - s.TestBegan) / time.Duration(len(s.targets)-len(s.done))
	runs := time.Duration(seedShare * float64(share))
	b := budget{seedsEnd: start.Add(runs), guidedEnd: start.Add(runs), end: start.Add(share)}
	b.cutOff = s.began.Add(min(max(s.TestBegan+share, time.Since(s.began)), s.For) + grace)
	if s.Guided > 0 && s.Guided != UntilTheEnd {
		b.seedsEnd = start.Add(runs / 2)
	}
	return b
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }

// running returns the context for all of a test's runs.
func (b budget) running(ctx context.Context) (context.Context, context.CancelFunc) {
	if b.end.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, b.cutOff, triage.ErrOutOfTime)
}

// shrinking returns the context for shrinking, which keeps the best so far when that ends.
func (b budget) shrinking(ctx context.Context) (context.Context, context.CancelFunc) {
	if b.end.IsZero() {
		return context.WithCancel(ctx)
	}
	// However late the last runs were, shrinking gets its part.
	return context.WithTimeout(ctx, max(time.Until(b.end), b.end.Sub(b.guidedEnd)))
}
