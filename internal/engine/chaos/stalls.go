//go:build linux && (amd64 || arm64)

package chaos

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/model"
)

// A Stalls fault holds one goroutine back, as a page fault, a slow disk or a starved thread does.
//
// Half of the stalls draw only among the places where goroutines wake. Those are few, so each event loop
// gets its share however little code it runs, and is caught holding a message that is about to go stale.

const (
	// maxWakePlaces is maxPlaces for those where goroutines wake.
	maxWakePlaces = 8
	// maxDeepPlaces is maxPlaces for a deep stall. That, and one for a newcomer, watches longPatience scheduling points.
	maxDeepPlaces = 256
	longPatience  = 5000
	// longStall is the least that is likely to outlast a lease or an election.
	longStall = time.Second
)

func planStall(s *source, step *model.Fault) bool {
	if !planOnNode(s, step) {
		return false
	}
	if s.For == 0 && !s.chaos.temper.long { // half are long
		step.For = draw.Pick(&s.stream, time.Duration(s.stream.Scale(10, 1_000_000))*time.Microsecond, time.Duration(s.stream.Between(longStall.Milliseconds(), 10_000))*time.Millisecond)
	}
	switch {
	case s.atNewcomer:
		step.Set(model.Newcomer, 1)
		s.breakpoint = model.Breakpoint{Skip: s.stream.Below(maxPlaces / 2), Patience: longPatience}
	case s.chaos.temper.deep:
		s.breakpoint = model.Breakpoint{Skip: s.stream.Below(maxDeepPlaces), Watches: model.Points, Patience: longPatience}
	case s.stream.OneIn(2):
		s.breakpoint = model.Breakpoint{Skip: s.stream.Below(maxWakePlaces), Watches: model.Wakes}
	default:
		s.breakpoint = model.Breakpoint{Skip: s.stream.Below(draw.Pick(&s.stream, maxPlaces/4, maxPlaces))}
	}
	return true
}

// followStall is called when a stall has struck. A goroutine that is held back does harm only if the world
// changes meanwhile, so another fault may strike its node, and end before the stall does.
func (c *Chaos) followStall(n *node, length time.Duration) {
	if length < longStall {
		return
	}
	for _, s := range c.sources {
		if s.follows && s.event.Scheduled() && s.victim == nil && slices.Contains(s.targets(), n) {
			s.stage, s.victim, s.window = striking, n, length
			s.scheduleAt(c.timeline.Now, time.Microsecond)
		}
	}
}
