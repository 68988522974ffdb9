package sched

import (
	"strconv"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
)

// Time moves in four ways: to the next event when nothing is runnable, by a little at each reading of
// the clock, in lags, and steadily once goroutines have been busy for long.
const (
	clockReadCost = 4

	// longQuantum is how many scheduling points may pass at one instant, under the seed's own policy.
	// After that the run is busy: picks are fair, and time is charged after each quantum.
	longQuantum = 1 << 14
	quantum     = 1 << 10
	// What a scheduling point and a yield cost in a busy run: about what they take on real hardware.
	pointCost = 25
	yieldCost = 250
	// leastPointCost is a point's on the fastest hardware, so that only a timeout that would fire there does.
	leastPointCost = 3

	// wakeCost is how many points it counts as when the processor wakes for an event. So a timer that fires faster
	// than its goroutine could serve it leaves the run busy, as on real hardware.
	wakeCost = 128
	// Once time is fast-forwarded, it may pass events by one part in this many of the time that the run has been busy.
	overshoot = 1024

	// A run that may be fast-forwarded gets one in so many of Settings.MaxBusy.
	fastForwardShare = 10

	// maxBurst is how many events may fire at one instant before nodes are told to stop.
	maxBurst = 1_000_000

	// maxEndingMoves bounds the instants and quanta of a run that is Ending.
	maxEndingMoves = 10_000

	// A run with no timeout of its own ends when it has passed both of these.
	defaultTimeout  = time.Hour
	defaultInstants = 100_000
)

// pace is the state of time's movement.
type pace struct {
	// Start is the time when the run began.
	Start int64
	// Fired counts events, Instants the times that time moved to one, and Lags those that it moved under Settings.MaxLag.
	Fired    int
	Instants int64
	// BeforeMove, if set, is told where time is about to jump to.
	BeforeMove func(at int64)
	Lags       uint64
	// FastForwarded is set once time has been sped up, to end what looked like a spin.
	FastForwarded bool
	// ByHand rules out lags. While Stepping, busy goroutines do not move time either.
	ByHand, Stepping bool
	// Ending replaces the bounds of the settings with a short one, for what follows a test.
	Ending      bool
	endingMoves int

	startPoints uint64
	steady      bool
	// idlePoints and busySince are those at the last idle moment that made up for the work before it.
	idlePoints uint64
	busySince  int64
	// idleAt is the time of the last idle moment of any length, from which lags are bounded.
	idleAt int64
	// chargedPoints is how far a busy run has been charged, and yields counts those since.
	chargedPoints, yields uint64
	// slept is how long the processor has been idle since then.
	slept      int64
	quantumEnd uint64
	// fair is set while the run is busy.
	fair bool
	// burst counts events at one instant, and burstSeen tells that it has reached maxBurst before.
	burst     int
	burstSeen bool
}

// Busy tells whether goroutines have been runnable for long.
func (s *Scheduler) Busy() bool { return s.fair }

// IdleNow counts the present as a moment at which nothing was runnable.
func (s *Scheduler) IdleNow() {
	s.idlePoints, s.chargedPoints, s.idleAt = s.counter.Points, s.counter.Points, s.Timeline.Now
	s.busySince, s.slept = s.Timeline.Now, 0
	s.quantumEnd = s.counter.Points + longQuantum
	s.fair, s.yields, s.lastRank = false, 0, 0
}

// idle is called while nothing is runnable. It makes something so, moves time, or ends the run.
func (s *Scheduler) idle() {
	if s.easeHolds() {
		return
	}
	if s.leader != nil {
		s.followerIdle()
		return
	}
	if s.freeLocks() || s.world.Settled() {
		return
	}
	before := s.Timeline.Now
	if !s.Advance(clock.Never) {
		s.world.NothingLeft()
	}
	s.counter.Points += wakeCost
	s.boundWork()
	s.slept += s.Timeline.Now - before
	owed := int64(s.counter.Points-s.chargedPoints) * leastPointCost
	switch idleAt := s.idleAt; {
	case s.Timeline.Now > before && s.slept >= owed:
		s.IdleNow()
	case s.Timeline.Now > before:
		s.idleAt = s.Timeline.Now
	case len(s.processes) > 1: // zero sleeps earn no new lags, and endBurst bounds them
		s.IdleNow()
		s.idleAt = idleAt
	default: // with no nodes to stop, a loop of zero sleeps is judged as the spin that it is
		s.yields++
	}
}

// Advance moves time to the next intervention or event and fires all that is due, or to limit if that comes
// first. It tells whether anything fired.
func (s *Scheduler) Advance(limit int64) bool { return s.advanceBetween(0, limit) }

// advanceBetween is Advance, but events before earliest fire late, together.
func (s *Scheduler) advanceBetween(earliest, limit int64) bool {
	next := max(s.Timeline.Next(), earliest)
	if s.world.Intervene(min(next, limit)) {
		return true
	}
	if next > limit || next == clock.Never {
		if limit != clock.Never {
			s.Timeline.Now = max(s.Timeline.Now, limit)
		}
		return false
	}
	if next > s.Timeline.Now {
		s.MoveTo(next)
	}
	fired := s.Timeline.FireDue()
	s.Fired += fired
	s.burst += fired
	if s.burst > maxBurst && len(s.processes) > 1 {
		s.endBurst()
	}
	return true
}

// MoveTo moves time forward, unless that ends the run.
func (s *Scheduler) MoveTo(at int64) {
	s.Instants++
	s.burst = 0
	if limit := s.settings.Timeout; s.Ending {
		s.windDown()
	} else if limit > 0 && at-s.Start > int64(limit) {
		s.timedOut(limit)
	} else if limit == 0 && at-s.Start > int64(defaultTimeout) && s.Instants > defaultInstants {
		s.timedOut(defaultTimeout)
	}
	if s.BeforeMove != nil {
		s.BeforeMove(at)
	}
	s.Timeline.Now = at
}

func (s *Scheduler) windDown() {
	s.endingMoves++
	if s.endingMoves > maxEndingMoves {
		s.world.NothingLeft()
	}
}

func (s *Scheduler) timedOut(limit time.Duration) {
	s.world.Overrun(model.Timeout, "the test was still running after "+limit.String()+" of simulated time (see --timeout)", nil)
}

// boundWork ends a run that has done too much in all, however often it was idle.
func (s *Scheduler) boundWork() {
	bound := s.settings.MaxWork
	if !s.Ending && s.Points() > uint64(bound) {
		s.world.Overrun(model.Timeout, "the test was still running after "+strconv.FormatInt(bound, 10)+" scheduling points (see --max-work)", nil)
	}
}

func (s *Scheduler) endBurst() {
	s.burst = 0
	if s.burstSeen {
		s.world.Overrun(model.Livelock, "timers keep firing at one instant, so time cannot move", s.Current)
		return
	}
	s.burstSeen = true
	s.world.TimerBurst(maxBurst)
}

// lagLimit is how far lags may move time. Staying short of the bound keeps a sleep of just that long a
// safe way to wait for others.
func (s *Scheduler) lagLimit() int64 { return clock.Add(s.idleAt, int64(s.settings.MaxLag)) - 1 }

// mayLag sometimes lets time move although goroutines are runnable, as it does on a loaded machine.
func (s *Scheduler) mayLag(t *Task) {
	limit := s.lagLimit()
	if limit <= s.Timeline.Now || s.ByHand || t.Suspended() || s.Ending {
		return
	}
	if t.untilLag == 0 {
		t.untilLag = 1 + t.schedule.Exponential(s.policy.lagEvery)
	}
	t.untilLag--
	if t.untilLag > 0 {
		return
	}
	if s.Timeline.Next() > limit {
		limit = t.schedule.Between(s.Timeline.Now, limit)
	}
	s.lag(limit)
}

func (s *Scheduler) lag(limit int64) {
	before := s.Timeline.Now
	s.Lags++
	if s.Advance(limit) && s.Timeline.Now > before {
		s.trace.Event("stall", "", trace.Duration("for", s.Timeline.Now-before))
	}
}

// busy is called after each quantum of a run that has not been idle for long. Time then passes, so
// that a spin on a timer ends: at the speed of real hardware for an eighth of its steps, and
// then ever faster. Honest work looks the same, so a failure after that needs a steady run to confirm it.
func (s *Scheduler) busy() {
	s.endHolds()
	if s.leader != nil {
		s.followerBusy()
		return
	}
	points, bound := s.counter.Points-s.idlePoints, uint64(s.settings.MaxBusy)
	each := uint64(leastPointCost)
	if !s.steady {
		bound, each = bound/fastForwardShare, pointCost
	}
	cost := (s.counter.Points-s.chargedPoints)*each + s.yields*yieldCost
	s.chargedPoints, s.yields, s.slept = s.counter.Points, 0, 0
	s.quantumEnd, s.fair = s.counter.Points+quantum, true
	fastForward := points > bound/8 && !s.steady
	s.FastForwarded = s.FastForwarded || fastForward
	if s.Ending {
		s.windDown()
	} else if points > bound {
		s.world.Overrun(model.Livelock, "goroutines ran for "+strconv.FormatUint(bound, 10)+" scheduling points without ever all blocking (see --max-steps)", s.spinner())
		return
	}
	s.boundWork()
	s.freeLocks()
	s.world.NeverSettles()
	if s.Stepping {
		return
	}
	least := cost
	if fastForward {
		cost <<= min((points-bound/8)/(bound/64+1), 36)
		least = min(cost, max(least, uint64(s.Timeline.Now-s.busySince)/overshoot))
	}
	s.Advance(s.Timeline.Now) // what is due already must not use up the charge
	s.advanceBetween(clock.Add(s.Timeline.Now, int64(least)), clock.Add(s.Timeline.Now, int64(cost)))
}

// spinner returns the oldest goroutine of those that have just been running.
func (s *Scheduler) spinner() *Task {
	oldest := s.Current
	for _, p := range s.processes {
		for t := range p.Tasks {
			if t.id < oldest.id && t.lastRan+longQuantum > s.counter.Points {
				oldest = t
			}
		}
	}
	return oldest
}
