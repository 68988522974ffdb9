//go:build linux && (amd64 || arm64)

package chaos

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// maxFutile is how many faults in a row may be tried on a world with nothing scheduled. Chaos then
// stops, so that a deadlock under chaos is still reported as one.
const maxFutile = 100

// A source draws the faults of one sim.Fault that was given to World.Chaos.
type source struct {
	chaos  *Chaos
	family *family
	bridge.Fault
	// draws is set if it is on in this run, and faults are drawn.
	draws bool
	// limit is AtMost, or what the seed chose instead. Zero means none.
	limit int
	// named is set unless the source is one of the defaults, and tries counts the faults that it has tried.
	named bool
	tries int64
	// workloadSide draws what a partition does to the workload's links.
	stream, workloadSide draw.Stream
	event                clock.Event
	due                  int64
	aim
	// follows is set for a source that also strikes during stalls. victim is the node of the one that it
	// is about to follow, and window how long that lasts.
	follows bool
	victim  *node
	window  time.Duration
	// breakpoint is where the fault being planned strikes, if at a place. places draws that for the families that
	// interrupt, and waiting is the last such fault.
	breakpoint model.Breakpoint
	places     draw.Stream
	waiting    *pendingFault
	// atNewcomer is set if the stall that is due is for a goroutine that has yet to start.
	atNewcomer bool
	// broughtOn is set if the fault that is due is to follow another.
	broughtOn bool
}

// configure draws the settings that the workload left open, and starts the source if it is on.
func (s *source) configure(on bool) {
	if s.Every == 0 {
		s.follows = s.family.follows && !s.stream.OneIn(4) // it would upset a rate that the workload set
		s.Every = draw.Pick[time.Duration](&s.stream, 200, 500, 1000, 2000, 5000) * time.Millisecond
	}
	s.limit = s.AtMost
	if s.limit == 0 {
		s.limit = draw.Pick(&s.stream, 0, 1, 2)
	}
	odds := 2
	if s.family.aimsAtDisk {
		odds = 3
	}
	s.aimed = s.family.aims && s.stream.Below(4) < odds
	s.event.Handler = s
	if !on {
		return
	}
	c := s.chaos
	c.trace.Event("chaos", "", trace.Text("family", s.family.name), trace.Duration("every", int64(s.Every)), trace.Int("at_most", s.limit))
	if c.script.DrawsFaults() {
		s.draws = true
		s.scheduleNext(c.timeline.Now)
	}
}

func (s *source) scheduleNext(after int64) {
	s.scheduleAt(clock.Add(after, s.stream.Exponential(int64(s.Every))), time.Millisecond)
}

// scheduleAt schedules the source for the first round time after at.
func (s *source) scheduleAt(at int64, round time.Duration) {
	c := s.chaos
	s.due = clock.Add(c.start, int64((time.Duration(min(at, clock.Never/2)-c.start) + round).Truncate(round)))
	c.faultline.Schedule(&s.event, s.due)
}

// Fire is called when a fault has come due.
func (s *source) Fire() {
	c := s.chaos
	interrupts := s.stage == resting && s.drawsInterruption()
	if s.aimed && s.stage == resting && !interrupts {
		s.watch()
		s.scheduleNext(s.due) // in case nothing comes to aim at
		return
	}
	s.stage = resting
	if !s.isHeldBack() {
		s.try(interrupts)
	}
	s.mark, s.victim, s.atNewcomer, s.broughtOn = nil, nil, false, false
	c.futile++
	if c.timeline.Len() > len(c.active)+c.flapping || c.progress.restsAt(s.due) {
		c.futile = 0
	}
	if c.futile < maxFutile {
		s.scheduleNext(max(s.due, c.timeline.Now))
	}
}

// try plans the fault that is due, and injects it if the limits allow.
func (s *source) try(interrupts bool) {
	c := s.chaos
	s.tries++
	step := model.Fault{At: time.Duration(s.due - c.start), For: s.For}
	if step.For == 0 && s.victim != nil {
		step.For = (s.window * time.Duration(s.stream.Between(40, 95)) / 100).Truncate(time.Millisecond)
	} else if step.For == 0 {
		step.For = s.drawLength()
	}
	s.markBusiest()
	limit := s.limit
	if s.victim != nil { // the chance is rare, so only the workload's own limit holds it back
		limit = s.AtMost
	}
	if len(s.targets()) > 0 && !s.full(limit) && s.family.plan(s, &step) && c.script.KeepsDrawn() {
		f := &fault{Fault: step, source: s}
		if interrupts {
			s.interrupt(f)
		} else {
			c.inject(f, s.due)
		}
	}
}

// targets returns the nodes that the source may touch.
func (s *source) targets() []*node {
	if s.On == nil && s.family.onClients {
		return s.chaos.nodes
	}
	if s.On == nil {
		return s.chaos.servers
	}
	nodes := make([]*node, len(s.On))
	for i, id := range s.On {
		nodes[i] = s.chaos.nodes[id]
	}
	return nodes
}

// reachesClients tells whether the source may touch the links of the workload and the other clients.
func (s *source) reachesClients() bool { return s.family.onLinks && s.On == nil }

// full tells whether one more fault would pass a limit.
func (s *source) full(limit int) bool {
	if limit == 0 {
		return false
	}
	if s.family.takesDown {
		return len(without(s.targets(), (*node).running)) >= limit
	}
	return len(slices.DeleteFunc(slices.Clone(s.chaos.active), func(f *fault) bool { return f.source != s })) >= limit
}

// chances says how much the run shows about whether the source can strike. A run with no tries shows a little,
// since a workload may always end before its first fault is due.
func (s *source) chances() int64 {
	const forTheRun = 3
	lacksLinks := s.family.onLinks && len(s.peers()) < 2 && !s.reachesClients()
	if len(s.targets()) == 0 || lacksLinks {
		return wire.EnoughChances
	}
	return forTheRun + s.tries
}
