//go:build linux && (amd64 || arm64)

package engine

import (
	"slices"
	"strconv"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

const (
	// maxTicks is the guard of RunUntilIdle.
	maxTicks = 10_000
	// idleWait is what the engine's own goroutines wait on when they have no work.
	idleWait = "idle"
)

// world is the state of the workload.
type world struct {
	// workload is the goroutine that called explorer.Test, and over is set when that has returned.
	workload *task
	over     bool
	// processes holds all that have been started, and booting those that are not up yet.
	processes []*process
	booting   []*process
	jobs      []*job

	// byHand is set once the workload has stepped the world itself, and stepping while it waits for that.
	byHand, stepping bool
	// settlers wait until nothing is runnable and the invariants have run. lookers do not wait for the
	// invariants, nor for goroutines that never block.
	settlers, lookers waitList
	// fired counts events.
	fired int

	// callbacks are due and wait for caller, which runs them one by one.
	callbacks []func()
	caller    *task
	// unrun counts those that are not due yet, and anchor is the time that new ones count from.
	unrun                 int
	anchor, anchorInstant int64

	invariantState
}

func (a *api) Begin(test string, expect []string) bool {
	e, t := a.enter()
	defer t.leave()
	e.log.Workload(wire.Workload{Test: test, Expect: expect})
	e.withWorkload = append(e.withWorkload, test)
	// A workload below the requested test is swept under its own name.
	if e.request.Mode == wire.Discover || test != e.request.Test {
		return false
	}
	if e.workload != nil {
		e.giveUp(test + " calls explorer.Test twice: give each workload a test or subtest of its own")
	}
	e.workload, e.expected = t, expect
	return true
}

// End checks the invariants a last time. Nodes stay up for the test's cleanups, and can still
// fail the run there.
func (a *api) End() {
	e, t := a.enter()
	defer t.leave()
	e.endChaos()
	if len(e.invariants) > 0 || len(e.jobs) > 0 {
		e.letOthersRun(t)
	}
	e.logUnjoined()
	e.noteUnusedSteps()
	if e.unrun > 0 {
		e.note("the workload ended before a callback of World.Schedule was due")
	}
	e.awaitRound(t)
	e.logChecks()
	e.checkLast(t)
	e.over = true
}

// letOthersRun blocks until everything else has, without any time passing.
func (e *Engine) letOthersRun(t *task) {
	e.lookers.wait(t, "other goroutines")
	e.observeAll(t)
}

// settled is called when nothing is runnable, and tells whether that made something so.
func (e *Engine) settled() bool {
	if len(e.lenders) > 0 {
		e.serveLenders()
		return true
	}
	if len(e.booting) > 0 && e.markUp() {
		return true
	}
	if len(e.lookers) > 0 {
		return e.lookers.wakeAll()
	}
	if e.leaveBlockedCheck() || e.checkSettled() {
		return true
	}
	return len(e.settlers) > 0 && e.settlers.wakeAll()
}

// neverSettles is called when goroutines have been runnable for long.
func (e *Engine) neverSettles() {
	e.releaseLenders()
	e.markUp()
	e.lookers.wakeAll()
}

// markUp marks the processes that have finished booting, and tells whether anyone was waiting for one.
func (e *Engine) markUp() (woke bool) {
	e.booting = slices.DeleteFunc(e.booting, func(p *process) bool {
		if p.paused || p.kernel.WaitsForDisk() && !p.dead {
			return false
		}
		p.up = true
		woke = p.watchers.wakeAll() || woke
		return true
	})
	return woke
}

// stepByHand begins Settle, Tick or RunUntilIdle.
func (a *api) stepByHand(method string) (*Engine, *task) {
	e, t := a.enter()
	if t != e.workload {
		e.misuse(t, "World."+method+" may be called only from the workload's own goroutine")
	}
	if e.byHand = true; e.request.Mode == wire.Probe {
		e.finish()
	}
	e.settle(t)
	return e, t
}

func (e *Engine) settle(t *task) {
	e.stepping = true
	e.settlers.wait(t, "World.Settle")
	e.stepping = false
	e.observeAll(t)
}

func (a *api) Settle() {
	_, t := a.stepByHand("Settle")
	t.leave()
}

func (a *api) Tick() int {
	e, t := a.stepByHand("Tick")
	defer t.leave()
	return e.tick(t)
}

func (e *Engine) tick(t *task) int {
	before := e.fired
	for e.timeline.Len() > 0 && e.fired == before && !t.Dead { // a fault may come first
		e.advance(clock.Never)
		e.idleNow()
		e.settle(t)
	}
	return e.fired - before
}

func (a *api) RunUntilIdle() {
	e, t := a.stepByHand("RunUntilIdle")
	defer t.leave()
	for ticks := 0; e.timeline.Len() > 0; ticks++ {
		if ticks == maxTicks {
			e.fail(t, model.Livelock, "", "RunUntilIdle: events are still scheduled after "+strconv.Itoa(maxTicks)+" ticks")
		}
		e.tick(t)
	}
}

func (a *api) Pending() int { return a.timeline.Len() }

func (a *api) Schedule(delay time.Duration, label string, f func()) {
	e, t := a.enter()
	defer t.leave()
	e.trace.Event("event_scheduled", "", trace.Text("label", label), trace.Duration("delay", int64(delay)))
	// Callbacks scheduled in one go count from one moment, whatever reads the clock between them.
	if e.anchorInstant != e.instants+1 || e.timeline.Now-e.anchor > int64(time.Microsecond) {
		e.anchor, e.anchorInstant = e.timeline.Now, e.instants+1
	}
	e.unrun++
	e.timeline.After(max(0, int64(delay)-(e.timeline.Now-e.anchor)), func() {
		e.unrun--
		e.callbacks = append(e.callbacks, func() {
			e.caller.Quiet++
			e.trace.Event("event_started", "", trace.Text("label", label))
			e.observe(e.caller, e.nodes[0])
			e.caller.Quiet--
			f()
		})
		e.wakeCaller()
	})
}

func (e *Engine) wakeCaller() {
	switch {
	case e.phase != testing:
	case e.caller == nil || e.caller.state == ended: // t.Fatal in a callback ends its goroutine
		o := e.named("scheduled", e.home())
		e.caller = e.spawn(&o, e.runCallbacks)
		e.caller.internal, e.caller.unpreemptible = true, true
	case e.caller.waitsOn == idleWait:
		e.caller.Wake()
	}
}

func (e *Engine) runCallbacks() {
	for {
		for len(e.callbacks) > 0 {
			f := e.callbacks[0]
			e.callbacks[0], e.callbacks = nil, e.callbacks[1:]
			f()
		}
		e.caller.block(idleWait)
	}
}
