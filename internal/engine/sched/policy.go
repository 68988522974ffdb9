package sched

import "github.com/seedsweep/seedsweep/internal/engine/draw"

// A picking is a way to choose among runnable tasks. Each gives a task a rank from the task's own
// draws, and the lowest rank runs.
type picking uint8

const (
	// uniform gives every runnable task the same chance at every pick: ranks are the finishing times
	// of an exponential race.
	uniform picking = iota
	// byArrival ranks a task afresh each time it becomes runnable, so an unlucky one waits long.
	byArrival
	// byPriority is PCT: a task keeps its rank, takes the turn from any worse one, and falls to
	// last place when it is preempted.
	byPriority
)

// rankRange bounds a drawn rank.
const rankRange = 1 << 32

// A policy is the mix that a seed schedules with. The zero value, which the boot uses, never preempts.
type policy struct {
	picking picking
	// A task is preempted once in preemptEvery scheduling points, and time moves once in lagEvery
	// turns. Zero means never.
	preemptEvery, lagEvery int64
}

// odds lists what a policy is drawn from. demoteEvery is preemptEvery under byPriority.
type odds struct {
	pickings                  []picking
	preemptEvery, demoteEvery []int64
}

// oddsOf has a harsh run keep to the two ends. Its goroutines either take turns at nearly every point, or by priority,
// which lets one wait for very long. What lies between finds little that neither does.
func oddsOf(harsh bool) odds {
	if harsh {
		return odds{
			pickings:     []picking{uniform, uniform, uniform, byArrival, byPriority, byPriority, byPriority, byPriority},
			preemptEvery: []int64{1, 1, 4},
			demoteEvery:  []int64{4, 16, 64, 512},
		}
	}
	return odds{
		pickings:     []picking{uniform, uniform, byArrival, byPriority},
		preemptEvery: []int64{1, 1, 2, 4, 8, 32, 128, 0},
		demoteEvery:  []int64{4, 16, 64, 256},
	}
}

func drawPolicy(draws *draw.Source, harsh bool) (p policy) {
	stream := draws.Stream(draw.Key(0, "policy"))
	odds := oddsOf(harsh)
	p.picking = draw.Pick(&stream, odds.pickings...)
	if p.picking == byPriority {
		p.preemptEvery = draw.Pick(&stream, odds.demoteEvery...)
	} else {
		p.preemptEvery = draw.Pick(&stream, odds.preemptEvery...)
	}
	p.lagEvery = draw.Pick[int64](&stream, 0, 2, 8, 64)
	return p
}

func (s *Scheduler) rankOf(t *Task) uint64 {
	switch {
	case t.Observer:
		return 0
	case s.policy.picking == uniform || s.fair:
		return s.lastRank + uint64(t.schedule.Exponential(rankRange))
	case s.policy.picking == byArrival:
		return t.schedule.Bits() % rankRange
	}
	return s.priorityOf(t)
}

func (s *Scheduler) priorityOf(t *Task) uint64 {
	if t.priority == 0 {
		t.priority = 1 + t.schedule.Bits()%(rankRange-1)
	}
	return t.priority
}

func (s *Scheduler) budgetOf(t *Task) int64 {
	if t.budget == 0 {
		t.budget = 1 + t.schedule.Exponential(s.policy.preemptEvery)
	}
	return t.budget
}

// leastTurn is how many points a task may run for at least. In a busy crowd, one that is preempted while it holds
// a spin lock makes all the others spin in vain, so turns grow with the crowd to keep that cost level.
func (s *Scheduler) leastTurn() int64 {
	if !s.fair {
		return 0
	}
	return int64(s.queued()) / 8
}
