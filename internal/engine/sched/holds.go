package sched

import (
	"slices"

	"github.com/seedsweep/seedsweep/internal/model"
)

// A hold only chooses among schedules that a seed could draw: its goroutine waits no longer than a lag may last, and
// never while the run is busy.

// maxHeld is how often a run's holds may take effect. Looking for their places is slow.
const maxHeld = 1000

type holding struct {
	holdPlaces []model.Hold
	// heldBack has the tasks that wait at each of those.
	heldBack  [][]*Task
	holdsLeft int
	// near has been told the places in nearHolds.
	near      func(place string)
	nearHolds []Place
}

func (s *Scheduler) loadHolds(plan Plan) {
	s.holding = holding{}
	if !plan.Fixed && len(plan.Holds) > 0 {
		s.holding = holding{holdPlaces: plan.Holds, heldBack: make([][]*Task, len(plan.Holds)), holdsLeft: maxHeld, near: plan.Near}
	}
}

// holdsBack is called when a task is at a scheduling point, and tells whether that has suspended it.
func (s *Scheduler) holdsBack(t *Task) bool {
	if s.holdsLeft == 0 || s.fair || !t.interruptible() || t.Observer || t.Unpreemptible {
		return false
	}
	at := s.placeOf(t)
	isNear := func(hold model.Hold) bool { return at.isIn(outerFunction(hold.Place)) }
	if s.near != nil && slices.ContainsFunc(s.holdPlaces, isNear) && !slices.Contains(s.nearHolds, at) {
		s.nearHolds = append(s.nearHolds, at)
		s.near(at.name(false))
	}
	i := slices.IndexFunc(s.holdPlaces, func(hold model.Hold) bool { return at.isNamed(hold.Place, false) })
	if i < 0 {
		return false
	}
	s.holdsLeft--
	s.heldBack[i] = append(s.heldBack[i], t)
	t.stopped = true
	return true
}

// easeHolds is called while nothing is runnable. If a task is held back, it lags to the next event or else lets one go on.
func (s *Scheduler) easeHolds() bool {
	i := slices.IndexFunc(s.heldBack, func(tasks []*Task) bool { return len(tasks) > 0 })
	switch {
	case i < 0:
		return false
	case s.leader == nil && !s.ByHand && !s.Ending && max(s.Timeline.Now, s.Timeline.Next()) <= s.lagLimit():
		s.counter.Points += wakeCost
		s.lag(s.lagLimit())
		if s.counter.Points >= s.quantumEnd {
			s.endHolds()
		}
	default:
		last := len(s.heldBack[i]) - 1 // so that it overtakes the others
		s.heldBack[i][last].goOn()
		s.heldBack[i] = s.heldBack[i][:last]
	}
	return true
}

// endHolds lets all tasks go on, since the others may be spinning for them.
func (s *Scheduler) endHolds() {
	for i, tasks := range s.heldBack {
		for _, t := range tasks {
			t.goOn()
		}
		s.heldBack[i] = nil
	}
}
