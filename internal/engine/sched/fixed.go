package sched

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
	"github.com/seedsweep/seedsweep/internal/model"
)

// The fixed schedule preempts nobody, never lags, and runs whoever has been runnable longest. Any schedule is
// that one with a list of switches, and a shrinker can cut the list down to the few that matter. This file
// records such a list, and follows one.

// An Explainer takes the switches that make up a run's schedule.
type Explainer interface {
	WantsException() bool
	Exception(model.Exception)
}

type fixedSchedule struct {
	// fixed is set when following, and tracksTurns also when recording.
	fixed, tracksTurns bool
	switches           map[string][]model.Switch
	explainer          Explainer
	// readied numbers tasks in the order that they became runnable.
	readied uint64
}

func (s *Scheduler) loadSwitches(plan Plan) {
	s.fixed, s.explainer = plan.Fixed, plan.Explain
	s.tracksTurns = s.fixed || s.explainer != nil
	if s.fixed {
		s.policy = policy{}
	}
	if len(plan.Exceptions) > 0 {
		s.switches = map[string][]model.Switch{}
	}
	for _, exception := range plan.Exceptions {
		if sw, ok := exception.(model.Switch); ok {
			s.switches[sw.Goroutine] = append(s.switches[sw.Goroutine], sw)
		}
	}
}

// nextPreemption returns the point at which the task is next to be preempted, counted as pointsOf does.
func (s *Scheduler) nextPreemption(t *Task) (point uint64, ok bool) {
	for _, sw := range s.switches[t.Name()] {
		if at := uint64(sw.Point); sw.Stop == 0 && at > t.points && (!ok || at < point) {
			point, ok = at, true
		}
	}
	return point, ok
}

// trackTurn is the second half of Next, for a run that follows or records the fixed schedule.
func (s *Scheduler) trackTurn(t *Task, why rt.Reason) *Task {
	sw := model.Switch{Goroutine: t.Name(), Position: model.Position{Point: int64(t.points)}}
	if t.position.Point != sw.Point {
		t.position = sw.Position
	}
	preempted := why <= rt.AtChannel
	if !preempted {
		t.position.Stop++
		sw.Position = t.position
	}
	// Only a task that could have gone on is the usual one to run next.
	couldGoOn := preempted && !t.Suspended()
	before, lags, fired := s.Timeline.Now, s.Lags, s.Fired
	var wanted string
	if s.counter.Points >= s.quantumEnd || !s.fixed {
		s.passTime(t)
	} else {
		wanted = s.follow(sw.Goroutine, sw.Position)
	}
	if s.Lags > lags && (s.Timeline.Now > before || s.Fired > fired) { // a lag ends at the first event
		sw.Lag = time.Duration(max(1, s.Timeline.Now-before))
	}
	next, usual := s.pickTracked(wanted)
	departs := sw.Lag != 0 || couldGoOn && next != t || !couldGoOn && next != usual
	if departs && s.explainer != nil && s.explainer.WantsException() {
		if next != usual {
			sw.Next = next.Name()
		}
		sw.Note = s.describeSwitch(sw, t, next)
		if at := s.placeOf(t); couldGoOn && at.function != "" {
			sw.Hold = model.Hold{Place: at.name(false), Note: "at " + at.String()}
		}
		s.explainer.Exception(sw)
	}
	return next
}

// pickTracked returns who runs next, and who would under the fixed schedule alone.
func (s *Scheduler) pickTracked(wanted string) (next, usual *Task) {
	for {
		s.watchWakes()
		usual = s.longestWaiting()
		if s.fixed {
			next = s.takeFixed(usual, wanted)
		} else {
			next = s.pick()
		}
		if next != nil {
			return next, usual
		}
		s.idle()
	}
}

// follow makes the lag of the switch at a position, if there is one, and returns who should run next.
func (s *Scheduler) follow(goroutine string, at model.Position) string {
	i := slices.IndexFunc(s.switches[goroutine], func(sw model.Switch) bool { return sw.Position == at })
	if i < 0 {
		return ""
	}
	sw := s.switches[goroutine][i]
	limit := min(s.lagLimit(), clock.Add(s.Timeline.Now, int64(sw.Lag)))
	if sw.Lag > 0 && limit >= s.Timeline.Now && !s.ByHand && s.leader == nil {
		s.lag(limit)
	}
	return sw.Next
}

func (s *Scheduler) longestWaiting() (first *Task) {
	for _, queue := range [...][]*Task{s.fresh, s.ranked} {
		for _, t := range queue {
			if t.mayRun() && (first == nil || t.readied < first.readied) {
				first = t
			}
		}
	}
	return first
}

// takeFixed takes the wanted task off the queue if it is there, or else the usual one, which may be nil.
func (s *Scheduler) takeFixed(next *Task, wanted string) *Task {
	for _, t := range s.fresh {
		if wanted != "" && t.mayRun() && t.Name() == wanted {
			next = t
		}
	}
	s.fresh = slices.DeleteFunc(s.fresh, func(t *Task) bool {
		if !t.mayRun() {
			s.hold(t)
		}
		return t == next || t.state == held
	})
	return next
}

func (s *Scheduler) describeSwitch(sw model.Switch, t, next *Task) string {
	where := func(t *Task) string {
		if place := s.placeOf(t); place.function != "" {
			return " at " + place.String()
		}
		return ""
	}
	var note string
	switch {
	case t.state == ended:
		note = "has ended"
	case sw.Stop > 0:
		note = "waits" + where(t)
	default:
		note = "is preempted" + where(t)
	}
	if sw.Lag > 0 {
		note += "; time moves on"
	}
	if next != t {
		note += "; " + next.Name() + " runs" + where(next)
	}
	return t.Name() + " " + note
}
