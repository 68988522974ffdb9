package sched

import (
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
	"github.com/seedsweep/seedsweep/internal/model"
)

// turns is the state of who runs when.
type turns struct {
	// Turns counts those that have ended.
	Turns  uint64
	policy policy
	// fresh tasks are runnable but have no rank yet: one that is alone needs none.
	fresh  []*Task
	ranked []*Task // a heap
	// lastRank is the rank of the last pick, and demotions counts those made under byPriority.
	lastRank, demotions uint64
	// turnStart is the count of scheduling points when the current turn began.
	turnStart uint64
	// limit is the scheduling point at which the current turn ends. While watching for breakpoints,
	// the runtime stops at each one before it too.
	limit    uint64
	watching bool
	// alone is set while nobody could take the turn from the current task, so only a lag interrupts it.
	alone bool
	found Place
}

// turn is the scheduler's part of a task.
type turn struct {
	schedule       draw.Stream
	rank, priority uint64
	// budget is how many more scheduling points until it is preempted, and untilLag how many more turns
	// until a lag. While it is alone, soloUntilLag counts points in place of both. Zero is yet to be drawn.
	budget, untilLag, soloUntilLag int64
	// points counts its scheduling points in past turns, and lastRan is everyone's when the last ended.
	points, lastRan uint64
	// woken is set from when it is woken until the next pick.
	woken bool
	// readied and position are for the fixed schedule.
	readied  uint64
	position model.Position
}

func (s *Scheduler) pointsOf(t *Task) uint64 {
	if t.state == hasTurn {
		return t.points + s.counter.Points - s.turnStart
	}
	return t.points
}

// Ready implements rt.Scheduler.
func (s *Scheduler) Ready(g *rt.G) {
	t := TaskOf(g)
	if t.state != held {
		s.readied++
		t.readied = s.readied
	}
	t.state, t.WaitsOn, t.woken = runnable, "", t.state == blocked && t.points > 0
	s.fresh = append(s.fresh, t)
	if c := s.Current; s.alone && c != t {
		s.endSolitude(c)
	} else if s.policy.picking == byPriority && c.state == hasTurn && c != t && !c.Unpreemptible && !c.Internal && !t.Internal {
		if s.priorityOf(t) < s.priorityOf(c) {
			s.limit, s.counter.Limit = 0, 0
		}
	}
}

// endSolitude makes the current task preemptible. Waits are exponential, so the points that it had
// to itself change no odds.
func (s *Scheduler) endSolitude(t *Task) {
	used := int64(s.counter.Points - s.turnStart)
	t.soloUntilLag, t.budget, s.alone = max(0, t.soloUntilLag-used), s.budgetOf(t)+used, false
	s.limit = min(s.quantumEnd, s.turnStart+uint64(max(t.budget, s.leastTurn())))
	if !s.watching {
		s.counter.Limit = s.limit
	}
}

// spend charges a turn's scheduling points to the task.
func (s *Scheduler) spend(t *Task, used int64) {
	switch {
	case s.alone && t.soloUntilLag > 0:
		t.soloUntilLag = max(0, t.soloUntilLag-used)
		if t.soloUntilLag == 0 {
			t.untilLag = 1
		}
	case !s.alone && t.budget > 0:
		t.budget = max(0, t.budget-used)
		if t.budget == 0 && s.policy.picking == byPriority {
			s.demotions++
			t.priority = rankRange + s.demotions
		}
	}
	s.alone = false
}

// Next implements rt.Scheduler.
func (s *Scheduler) Next(g *rt.G, why rt.Reason) *rt.G {
	if before := s.BeforeSwitch; before != nil {
		s.BeforeSwitch = nil
		before()
	}
	t := TaskOf(g)
	if why <= rt.AtChannel && s.watching && !s.hitsBreakpoint(t, false) && !s.holdsBack(t) && s.counter.Points < s.limit && t.Quiet == 0 && !t.Suspended() {
		return g
	}
	used := s.counter.Points - s.turnStart
	t.points += used
	t.lastRan = s.counter.Points
	s.trace.Mix(t.birthKey + used)
	s.spend(t, int64(used))
	t.Turns++
	if !t.Observer {
		s.Turns++
	}
	if t.unlocking {
		s.unlockerYields(t, why)
	}
	switch {
	case why == rt.Exited:
		s.exited(t)
	case t.state != hasTurn: // it was woken while it was blocking
	case why == rt.Blocked:
		t.state = blocked
	default:
		if why == rt.Yielded {
			t.priority = 0
			s.yields++
		}
		s.readied++
		t.state, t.readied = runnable, s.readied
		s.fresh = append(s.fresh, t)
	}

	if s.tracksTurns {
		t = s.trackTurn(t, why)
	} else {
		s.passTime(t)
		for t = s.pick(); t == nil; t = s.pick() {
			s.idle()
		}
	}
	s.giveTurn(t)
	return &t.G
}

// passTime lets time move between two turns, if it should.
func (s *Scheduler) passTime(t *Task) {
	if s.counter.Points >= s.quantumEnd {
		s.busy()
	} else if s.policy.lagEvery != 0 && s.queued() > 0 && t.Quiet == 0 {
		s.mayLag(t)
	}
}

func (s *Scheduler) giveTurn(t *Task) {
	if s.trace.WantsSwitch() && t != s.Current {
		s.trace.Switch(t.Process.Node, t.Name(), s.placeOf(t).String())
	}
	if s.LeavingProcess != nil && t.Process != s.Current.Process {
		s.LeavingProcess(s.Current.Process)
	}
	t.state = hasTurn
	s.Current, s.turnStart = t, s.counter.Points
	s.setLimit(t)
}

// setLimit decides at which scheduling point the current task gives up the turn.
func (s *Scheduler) setLimit(t *Task) {
	limit := s.quantumEnd
	s.alone = false
	switch {
	case t.Suspended():
		limit = 0
	case t.Unpreemptible:
		limit = max(limit, s.counter.Points+longQuantum)
	case s.fixed:
		if point, ok := s.nextPreemption(t); ok {
			limit = min(limit, s.turnStart+point-t.points)
		}
	case s.policy.preemptEvery == 0 || t.Observer:
	case s.queued() > 0 || s.policy.picking == byPriority:
		limit = min(limit, s.turnStart+uint64(max(s.budgetOf(t), s.leastTurn())))
	default:
		s.alone = true
		if s.policy.lagEvery != 0 && s.lagLimit() > s.Timeline.Now {
			if t.soloUntilLag == 0 {
				t.soloUntilLag = 1 + t.schedule.Exponential(s.policy.lagEvery*s.policy.preemptEvery)
			}
			limit = min(limit, s.turnStart+uint64(t.soloUntilLag))
		}
	}
	s.limit, s.counter.Limit = limit, limit
	s.watching = len(t.Process.breakpoints) > 0 || s.holdsLeft > 0
	if s.watching {
		s.counter.Limit = 0
	}
}

// CountPoint counts a scheduling point in a muted call, so that a loop of such calls counts as running.
func (s *Scheduler) CountPoint() {
	s.counter.Points++
	if s.counter.Points >= s.quantumEnd {
		s.runtime.Yield()
	}
}
