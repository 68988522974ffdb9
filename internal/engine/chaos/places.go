//go:build linux && (amd64 || arm64)

package chaos

import (
	"cmp"

	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/model"
)

// Computing takes no simulated time, so a fault that strikes at a time nearly always finds every goroutine blocked.
// Stalls, and some kills, crashes and pauses, set a breakpoint on their node instead, and strike at a place in the code.
//
// Drawing among places, not among scheduling points, gives a line that runs once the same chance as a hot loop. It also
// gives the step a meaning that outlasts other changes to the run, and that a reader can look up.

const (
	// maxPlaces is how many different places a drawn fault may let pass.
	maxPlaces = 64
	// maxFurther is how many scheduling points an interruption may then let pass. Two steps are often two calls of
	// one function, and so have the same places.
	maxFurther = 8
	// How many scheduling points a fault watches before it gives up: when drawn, and from a script.
	drawnPatience    = 500
	scriptedPatience = 200_000
)

// drawsInterruption tells whether a fault that has just come due is to stop its whole node at a place.
// If so, it draws the breakpoint.
func (s *source) drawsInterruption() bool {
	odds := 2
	if s.aimed && s.seesDisk { // which is the better mark
		odds = 4
	}
	if !s.family.interrupts || !s.places.OneIn(odds) {
		return false
	}
	// A third strike early in the node's next piece of work, which may be all that it does before the next is due.
	skip := s.places.Below(draw.Pick(&s.places, 1, maxPlaces/4, maxPlaces))
	// Where a goroutine wakes, it has done nothing since a fault at a time could have struck.
	s.breakpoint = model.Breakpoint{Skip: skip, Further: s.places.Below(maxFurther), Watches: model.Points}
	return true
}

// interrupt has a drawn fault wait for its place. If the last one is still waiting, the node may have no code to run,
// so this one strikes at once in its stead. It draws nothing, since a script sets no such breakpoints.
func (s *source) interrupt(f *fault) {
	if last := s.waiting; last != nil && !last.over {
		last.over = true
		s.chaos.inject(f, s.due)
		return
	}
	s.waiting = s.chaos.awaitPlace(f)
}

// A pendingFault is one that waits for its place.
type pendingFault struct {
	*fault
	node *node
	// over is set once it has struck, or been called off.
	over bool
}

func (c *Chaos) awaitPlace(f *fault) *pendingFault {
	b := f.source.breakpoint
	b.Patience = cmp.Or(b.Patience, drawnPatience)
	if f.Place != "" {
		lo, hi := model.Pass.Range()
		b = model.Breakpoint{Place: f.Place, Pass: int(f.argument(model.Pass, 1, lo, hi)), Patience: scriptedPatience, ReportNear: c.audit}
	}
	if f.Parameters[model.Newcomer].Given {
		b.Watches = model.Newcomers
	}
	p := &pendingFault{fault: f, node: c.firstNode(&f.Fault)}
	p.node.SetBreakpoint(b, p)
	return p
}

// Near implements model.BreakpointHandler.
func (p *pendingFault) Near(place string) { p.source.chaos.log.Place(place) }

// Wanted implements model.BreakpointHandler.
func (p *pendingFault) Wanted() bool { return !p.over && !p.source.full(p.source.AtMost) }

// Hit implements model.BreakpointHandler.
func (p *pendingFault) Hit(at model.Hit, goOn func()) (stops bool) {
	c := p.source.chaos
	p.over, p.Place, p.Note = true, at.Place, "at "+at.Source
	p.Parameters[model.Pass] = model.Argument{}
	if at.Pass > 1 {
		lo, hi := model.Pass.Range()
		p.Parameters[model.Pass] = model.Argument{Given: true, Value: int64(at.Pass), Lo: lo, Hi: hi}
	}
	if p.Kind != model.Stall {
		c.begin(p.fault)
		return false
	}
	p.undo = goOn
	c.announce(p.fault)
	c.activate(p.fault)
	c.followStall(p.node, p.For)
	return true
}
