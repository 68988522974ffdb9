//go:build linux && (amd64 || arm64)

package engine

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/rt"
)

// Nodes share one process, and with it locks such as package log's. On real machines each would have
// its own, so a goroutine that is dead, paused or stalled must not keep others from one. It is
// rescued: it goes on until it has let go of the lock, and only while someone else wants it.
//
// A dead one may only compute, which is as if it had died a moment later. If it comes to a channel, a
// sleep or a system call, or takes too long, it is stuck for good and the engine unlocks for it. Only a
// file's lock cannot be undone from outside: its holder's call fails, and it runs until it has let go.

// maxRescue is how many scheduling points a dead goroutine gets to let go of its locks.
const maxRescue = 10_000

type locks struct {
	// holders include all who hold a lock: see lockHolders. contenders wait for one.
	holders, contenders []*task
	// lockNews is set when someone may have to be rescued.
	lockNews bool
}

// lockUse is the lock-related part of a task.
type lockUse struct {
	holds      []hold
	holdsSpace [2]hold
	wants      unsafe.Pointer
	// contenderIndex is the task's position among the contenders, and listed tells that it is among the holders.
	contenderIndex         int
	listed, rescued, stuck bool
	rescueTurns            int
}

type hold struct {
	lock unsafe.Pointer
	mode rt.LockMode
}

// Contended implements rt.Engine.
func (e *Engine) Contended(g *rt.G, lock unsafe.Pointer) (lent bool) {
	t := taskOf(g)
	if t == e.checker {
		if e.borrow(t, lock) {
			return true
		}
		e.checkerMeetsLock(t, lock)
	}
	if t.wants == nil {
		t.contenderIndex = len(e.contenders)
		e.contenders = append(e.contenders, t)
	}
	t.wants, e.lockNews = lock, true
	return false
}

// Acquired implements rt.Engine.
func (e *Engine) Acquired(g *rt.G, lock unsafe.Pointer, mode rt.LockMode) {
	t := taskOf(g)
	waited := t.wants != nil
	if waited {
		t.wants = nil
		last := e.contenders[len(e.contenders)-1]
		e.contenders[t.contenderIndex], last.contenderIndex = last, t.contenderIndex
		e.contenders = e.contenders[:len(e.contenders)-1]
	}
	if mode != rt.NotHeld {
		if !t.listed {
			e.listHolder(t)
		}
		t.holds = append(t.holds, hold{lock, mode})
	}
	if waited && t.restrained() && !t.rescued {
		// It has not begun its critical section, so a dead one need never.
		t.stuck = t.Dead && len(t.holds) == 1 && mode != rt.FileLock
		e.runtime.Yield()
	}
	if len(e.starving) > 0 {
		e.offer(t, lock, mode)
	}
}

// Released implements rt.Engine.
func (e *Engine) Released(g *rt.G, lock unsafe.Pointer) {
	t := taskOf(g)
	if last := len(t.holds) - 1; last >= 0 && t.holds[last].lock == lock && !t.Dead && !t.rescued && !t.stuck {
		t.holds[last].lock, t.holds = nil, t.holds[:last]
		return
	}
	if t.Dead && t.inFileCall() {
		t.stuck = true
	}
	if !t.dropHold(lock) { // one goroutine may unlock what another locked
		for _, holder := range e.lockHolders() {
			if holder.dropHold(lock) {
				break
			}
		}
	}
	if t.stuck || t.rescued && e.wantedHold(t) < 0 {
		if t.rescued = false; t.restrained() {
			e.runtime.Yield()
		}
	}
}

// lockHolders returns those who hold a lock. Unlocking leaves a task in the list, since it will soon lock again.
func (e *Engine) lockHolders() []*task {
	e.holders = slices.DeleteFunc(e.holders, func(t *task) bool {
		t.listed = len(t.holds) > 0
		return !t.listed
	})
	return e.holders
}

// holdersOf returns those who hold a lock, but for one task.
func (e *Engine) holdersOf(lock unsafe.Pointer, except *task) (holders []*task) {
	for _, t := range e.lockHolders() {
		if t != except && t.holding(lock) >= 0 {
			holders = append(holders, t)
		}
	}
	return holders
}

func (e *Engine) listHolder(t *task) {
	if len(e.holders) == cap(e.holders) { // or it would keep every task that ever was
		holders := e.lockHolders()
		e.holders = slices.Grow(holders, len(holders))
	}
	e.holders, t.listed = append(e.holders, t), true
}

func (t *task) dropHold(lock unsafe.Pointer) bool {
	for i, h := range slices.Backward(t.holds) {
		if h.lock == lock {
			t.holds = slices.Delete(t.holds, i, i+1)
			return true
		}
	}
	return false
}

func (t *task) inFileCall() bool {
	return len(t.holds) > 0 && t.holds[len(t.holds)-1].mode == rt.FileLock
}

func (t *task) holding(lock unsafe.Pointer) int {
	return slices.IndexFunc(t.holds, func(h hold) bool { return h.lock == lock })
}

// wantedHold returns which of a restrained task's locks it must not keep from someone, or -1.
// Keeping one from its own node is part of being paused or stalled.
func (e *Engine) wantedHold(holder *task) int {
	for _, t := range e.contenders {
		if t != holder && (t.rescued || !t.restrained()) && (holder.Dead || t.process != holder.process) {
			if i := holder.holding(t.wants); i >= 0 {
				return i
			}
		}
	}
	return -1
}

// rescue lets restrained holders of wanted locks go on, and tells whether anything became runnable.
func (e *Engine) rescue() bool {
	for e.lockNews {
		e.lockNews = false
		var restrained []*task // apart, since unlocking for one prunes the list
		for _, t := range e.lockHolders() {
			if t.restrained() {
				restrained = append(restrained, t)
			}
		}
		for _, t := range restrained {
			if wanted := e.wantedHold(t); wanted >= 0 {
				e.rescueHolder(t, t.holds[wanted])
			}
		}
	}
	return len(e.fresh)+len(e.ranked) > 0
}

func (e *Engine) rescueHolder(t *task, wanted hold) {
	if !t.rescued {
		t.rescued, e.lockNews = true, true // what it waits for is now wanted too
	}
	if wanted.mode == rt.FileLock {
		t.stuck = false
	}
	switch {
	case t.stuck:
		e.unlockFor(t, wanted)
	case t.state == held:
		e.release(t)
	case !t.Dead || t.state != blocked || t.wants != nil:
	case wanted.mode == rt.FileLock && t.thread.Waiting():
		t.thread.Interrupt()
	default:
		t.stuck = true
		e.unlockFor(t, wanted)
	}
}

// rescuedYields is called when a rescued task gives up the turn.
func (e *Engine) rescuedYields(t *task, why rt.Reason) {
	e.lockNews = true
	if t.Dead {
		t.rescueTurns++
		t.stuck = t.stuck || why == rt.AtChannel || t.rescueTurns > maxRescue
	}
}

func (e *Engine) unlockFor(t *task, h hold) {
	t.dropHold(h.lock)
	e.lockNews = true
	h.unlock()
}

// unlockAll lets go of what an invariant that was cut short had locked, and had deferred no unlocking for.
func (t *task) unlockAll() {
	for len(t.borrows) > 0 {
		t.engine.GiveBack(&t.G, t.borrows[0].lock)
	}
	for _, h := range slices.Backward(slices.Clone(t.holds)) {
		h.unlock()
	}
}

func (h hold) unlock() {
	switch h.mode {
	case rt.Mutex:
		(*sync.Mutex)(h.lock).Unlock()
	case rt.ReadLock:
		(*sync.RWMutex)(h.lock).RUnlock()
	case rt.WriteLock:
		(*sync.RWMutex)(h.lock).Unlock()
	}
}
