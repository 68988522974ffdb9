// Package sched decides which goroutine of a process runs, and how time passes. It keeps the goroutines, their
// timers and their locks. It knows nothing of system calls, faults or tests, which it meets only through interfaces.
package sched

import (
	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// An Owner serves the goroutines' system calls.
type Owner interface {
	// NewTask allocates a task, beside whatever else the owner keeps about it.
	NewTask(p *Process, dead bool) *Task
	Killed(t *Task)
	Exited(t *Task)
	// Interrupt fails the system call that a task is blocked in, and tells whether there was one.
	Interrupt(t *Task) bool
}

// A World is what goes on around the goroutines of the process that keeps the time.
type World interface {
	// Settled is called when nothing is runnable, before time moves. It tells whether it made something so.
	Settled() bool
	// NeverSettles is called now and then while goroutines have been runnable for long.
	NeverSettles()
	// Intervene may do something at a time up to limit, after MoveTo. It tells whether it did.
	Intervene(limit int64) bool
	// TimerBurst is called the first time that timers keep time from moving.
	TimerBurst(timers int)

	// NothingLeft is called when nothing is runnable or scheduled, or the run has been Ending for too long.
	NothingLeft()
	// Overrun is called when the run has passed a bound of its settings. guilty may be nil.
	Overrun(kind model.Kind, message string, guilty *Task)
}

// A Scheduler implements rt.Scheduler. A real process has one.
type Scheduler struct {
	// Timeline holds the timers, and whatever the world schedules.
	Timeline clock.Timeline
	// BeforeSwitch, if set, is called once, when the current turn ends.
	BeforeSwitch func()
	// LeavingProcess, if set, is called whenever the turn goes from one process to another.
	LeavingProcess func(*Process)

	runtime rt.Runtime
	counter *rt.Counter
	owner   Owner
	// Either world or leader is set.
	world       World
	leader      Leader
	draws       *draw.Source
	trace       *trace.Recorder
	settings    model.Settings
	frameLogger frameLogger

	tasks
	turns
	fixedSchedule
	holding
	pace
	locks
}

// Init prepares a zero Scheduler for the boot, which has the default settings and never preempts.
// Lead or Follow comes next.
func (s *Scheduler) Init(runtime rt.Runtime, counter *rt.Counter, owner Owner, draws *draw.Source, recorder *trace.Recorder) {
	s.runtime, s.counter, s.owner, s.draws, s.trace = runtime, counter, owner, draws, recorder
	s.settings = model.DefaultSettings()
	s.detectsRaces = runtime.DetectsRaces()
}

// Lead makes this the scheduler that moves time.
func (s *Scheduler) Lead(world World) { s.world = world }

// Adopt makes the calling goroutine the first task, and gives it the turn.
func (s *Scheduler) Adopt(o Origin) *Task {
	s.IdleNow()
	s.Main = s.newTask(o)
	s.giveTurn(s.Main)
	return s.Main
}

// A Plan says how a run is to be scheduled.
type Plan struct {
	Settings model.Settings
	// Steady never fast-forwards time.
	Steady bool
	// Harsh is the recipe's.
	Harsh bool
	// Fixed follows the fixed schedule, but for the switches among Exceptions.
	Fixed      bool
	Exceptions []model.Exception
	// Holds are for a schedule that is not Fixed.
	Holds []model.Hold
	// Near, if set, is told each place in their functions.
	Near func(place string)
	// Explain, if set, is told how the run departs from the fixed schedule.
	Explain Explainer
}

// PlanOf returns a request's plan.
func PlanOf(r *wire.Request, log *wire.Log) Plan {
	plan := Plan{Settings: r.Settings, Steady: r.Steady, Harsh: r.Noise.Harsh(), Fixed: r.Fixed&model.FixedSchedule != 0, Exceptions: r.Exceptions, Holds: r.Holds}
	if r.Explain&model.FixedSchedule != 0 {
		plan.Explain = log
	}
	if r.Audit && len(r.Holds) > 0 {
		plan.Near = log.Place
	}
	return plan
}

// Begin ends the boot and starts a run, with a policy drawn from its seed.
func (s *Scheduler) Begin(plan Plan) {
	s.settings, s.steady = plan.Settings, plan.Steady
	s.booted, s.FastForwarded = true, false
	s.Start, s.startPoints, s.Instants = s.Timeline.Now, s.counter.Points, 0
	s.policy = drawPolicy(s.draws, plan.Harsh)
	if s.leader != nil {
		s.policy.lagEvery = 0
	}
	s.loadSwitches(plan)
	s.loadHolds(plan)
	s.IdleNow()
	s.giveTurn(s.Current)
}

// Points counts the run's scheduling points.
func (s *Scheduler) Points() uint64 { return s.counter.Points - s.startPoints }
