//go:build linux && (amd64 || arm64)

package engine

import (
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
)

// A timer is a time.Timer or time.Ticker outside any synctest bubble.
type timer struct {
	rt.Timer // first, for timerOf
	engine   *Engine
	// origin is that of the goroutines that an AfterFunc starts. Its process owns the timer. A lazy
	// timer, which is the common kind, shares its process's.
	origin *origin
	// clock is the one that when was read from. when is zero while the timer is stopped.
	clock        *clock.Local
	when, period int64
	ticket       uint64
	lazy         bool
	waiters      int
	event        clock.Event
}

func timerOf(t *rt.Timer) *timer { return (*timer)(unsafe.Pointer(t)) }

// Now implements rt.Engine.
func (e *Engine) Now() (wall, monotonic int64) {
	p := e.current.process
	if e.next != nil {
		p = e.next.process
	}
	c := &p.node.machine.Clock
	return c.Wall(e.timeline.Now), c.Monotonic(e.timeline.Now)
}

// ClockRead implements rt.Engine.
func (e *Engine) ClockRead() { e.timeline.Now += clockReadCost }

// Sleep implements rt.Engine.
func (e *Engine) Sleep(g *rt.G, d int64) {
	t := taskOf(g)
	if t.waitsOn = "sleep"; !t.Dead {
		t.wakesAt = clock.Add(t.process.node.machine.Clock.Monotonic(e.timeline.Now), d)
		e.timeline.Schedule(&t.alarm, t.process.node.machine.Clock.After(e.timeline.Now, d))
	}
}

// NewTimer implements rt.Engine.
func (e *Engine) NewTimer(g *rt.G, lazy bool) *rt.Timer {
	t := &timer{engine: e, lazy: lazy}
	if !lazy {
		t.origin = new(taskOf(g).childOrigin())
	}
	t.event.Handler = t
	return &t.Timer
}

// SetTimer implements rt.Engine.
func (e *Engine) SetTimer(handle *rt.Timer, when, period int64) bool {
	t, caller := timerOf(handle), e.current
	wasRunning := t.when != 0
	t.when, t.period, t.clock, t.ticket = when, period, &caller.process.node.machine.Clock, e.timeline.Ticket()
	// A timer from a shared pool goes to the node that sets it, but the workload may set a node's.
	if t.lazy {
		t.origin = &caller.process.timers
	} else if when != 0 && caller.process != e.home() {
		t.origin.process, t.origin.dead = caller.process, caller.Dead
	}
	t.schedule()
	return wasRunning
}

// AwaitTimer implements rt.Engine.
func (e *Engine) AwaitTimer(handle *rt.Timer, delta int) {
	t := timerOf(handle)
	t.waiters += delta
	t.schedule()
}

// PollTimer implements rt.Engine.
func (e *Engine) PollTimer(handle *rt.Timer) {
	if t := timerOf(handle); t.when != 0 && !t.event.Scheduled() {
		t.Fire()
	}
}

func (t *timer) schedule() {
	timeline := &t.engine.timeline
	if t.when == 0 || t.lazy && t.waiters == 0 || !t.lazy && t.origin.process.dead {
		timeline.Cancel(&t.event)
		return
	}
	timeline.ScheduleWith(&t.event, t.clock.After(timeline.Now, t.when-t.clock.Monotonic(timeline.Now)), t.ticket)
}

// Fire runs the timer if it is due by its own clock, whose rate may have changed.
func (t *timer) Fire() {
	e := t.engine
	late := t.clock.Monotonic(e.timeline.Now) - t.when
	if late >= 0 {
		if t.period > 0 {
			t.when, t.ticket = clock.Add(t.when+late-late%t.period, t.period), e.timeline.Ticket()
		} else {
			t.when = 0
		}
		e.next = t.origin
		e.runtime.FireTimer(&t.Timer, late)
		e.next, e.spawned = nil, nil
		if !t.lazy {
			t.origin.key, t.origin.earlier = draw.Mix(t.origin.key, 0), t.origin.earlier+1
		}
	}
	t.schedule()
}

// cancelTimers stops the AfterFunc timers of a dead process. A lazy timer stops with its waiters.
func (e *Engine) cancelTimers(p *process) {
	e.timeline.CancelAll(func(h clock.Handler) bool {
		t, ok := h.(*timer)
		return ok && !t.lazy && t.origin.process == p
	})
}
