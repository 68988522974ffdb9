//go:build linux && (amd64 || arm64)

package engine

import (
	"runtime"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// Each time that everything has blocked there is a round, which makes an attempt at each invariant.
// An attempt that meets a held lock is postponed: see loans.go for one that always does. An attempt that
// blocks on anything else is left to finish in its own time, since whoever it asked may be waiting to
// answer it, and a later round makes a fresh one.

type invariant struct {
	// label names the goroutine while it runs this check.
	name, label string
	check       func() (message string, ok bool)
	broken      bool
	// attempts counts those begun, and answered is the number of the newest that gave an answer.
	attempts, answered int
	// pending is the newest attempt, until it ends. Once it has taken longer than patience, another may begin.
	pending  *attempt
	patience int64
	// made counts its answers before the final round, and unanswered the rounds since the last.
	// missed counts the rounds of earlier blind spells.
	made, unanswered, missed int64
	starvation
}

// An attempt is one call of an invariant's check.
type attempt struct {
	invariant *invariant
	number    int
	// began is the time, and lives what Engine.lives gave, when it did.
	began int64
	lives uint64
	// onLoan is set if its round was one for lent locks, of which it has used borrowed.
	onLoan   bool
	borrowed []unsafe.Pointer
	// message and ok are its answer.
	message string
	ok      bool
}

// A roundKind says why a round takes place.
type roundKind uint8

const (
	settledRound roundKind = iota
	loanRound
	// finalRound, at the end, postpones nothing. No other kind follows it.
	finalRound
)

// Invariants run on a goroutine of their own, which is muted throughout.
type invariantState struct {
	invariants []*invariant
	checker    *task
	// round is the kind of the latest, and checking is set while it is in progress.
	round    roundKind
	checking bool
	// nextCheck is the first invariant that the latest round has not begun.
	nextCheck int
	// rounds counts those since the last event, or the workload's last turn.
	rounds int
	// unchecked is set when something has run since the last round.
	unchecked bool
	// awaitingCheck waits for a round.
	awaitingCheck waitList
	loans
}

const (
	// maxRounds keeps an invariant that wakes a goroutine, and so unsettles the world, from running for ever.
	maxRounds   = 16
	minPatience = int64(time.Millisecond)
)

func (a *api) Invariant(name string, check func() (string, bool)) {
	e, t := a.enter()
	defer t.leave()
	e.invariants = append(e.invariants, &invariant{name: name, label: "invariant " + strconv.Quote(name), check: check, patience: minPatience})
}

// leaveBlockedCheck lets the other invariants go on without one that has blocked, and tells whether it did.
func (e *Engine) leaveBlockedCheck() bool {
	// At the end it is waited for, unless it may be asking a node that the workload has left paused.
	leftPaused := func(n *node) bool { return n.pausedByHand }
	if !e.checking || e.round == finalRound && !slices.ContainsFunc(e.nodes, leftPaused) {
		return false
	}
	e.spawnChecker()
	return true
}

// checkSettled starts a round if one is due, and tells whether it did.
func (e *Engine) checkSettled() bool {
	if !e.unchecked || len(e.invariants) == 0 || e.checking || e.round == finalRound || e.rounds == maxRounds {
		return false
	}
	e.rounds++
	e.unchecked, e.loanRounds = false, 0
	e.startRound(settledRound, 0)
	return true
}

// startRound starts a round, from one of the invariants on.
func (e *Engine) startRound(kind roundKind, from int) {
	e.round, e.checking, e.nextCheck = kind, true, from
	if e.checker == nil {
		e.spawnChecker()
	} else {
		e.checker.Wake()
	}
}

func (e *Engine) spawnChecker() {
	e.checker = e.spawn(&origin{name: "invariants", process: e.home()}, e.runChecks)
	e.checker.Quiet, e.checker.internal, e.checker.checks, e.checker.Unwatched = 1, true, true, true
}

func (e *Engine) runChecks() {
	t := e.current
	// An invariant that is postponed, or calls t.Fatal, ends this goroutine. Another does the rest.
	defer func() {
		t.unlockAll()
		if t == e.checker {
			e.spawnChecker()
		}
	}()
	for {
		for e.nextCheck < len(e.invariants) {
			inv := e.invariants[e.nextCheck]
			e.nextCheck++
			if e.round == settledRound {
				inv.unanswered++
			}
			if e.wantsAttempt(inv) {
				e.runCheck(t, inv)
			}
			if t != e.checker {
				return
			}
		}
		if e.round == finalRound && e.failed && (e.phase == lastCheck || e.anyBroken()) {
			e.finish()
		}
		e.checking = false
		e.releaseLenders()
		e.awaitingCheck.wakeAll()
		t.block(idleWait)
	}
}

func (e *Engine) wantsAttempt(inv *invariant) bool {
	switch {
	case inv.broken:
		return false
	case e.round == loanRound:
		return inv.pending == nil && len(inv.awaited) > 0
	case e.round == finalRound || inv.pending == nil:
		return true
	}
	// Nothing changes before the next event, so this is the last chance to see the present state.
	return inv.pending.lives != e.lives() || e.timeline.Next()-inv.pending.began > inv.patience
}

// lives changes whenever a node dies, restarts, pauses or resumes.
func (e *Engine) lives() uint64 {
	hash := uint64(len(e.processes))
	for _, n := range e.nodes {
		if n.process.dead {
			hash = draw.Mix(hash, uint64(2*n.process.id))
		} else if n.process.paused {
			hash = draw.Mix(hash, uint64(2*n.process.id+1))
		}
	}
	return hash
}

func (e *Engine) runCheck(t *task, inv *invariant) {
	if inv.pending != nil {
		inv.patience = clock.Add(inv.patience, inv.patience)
	}
	inv.attempts++
	a := &attempt{invariant: inv, number: inv.attempts, began: e.timeline.Now, lives: e.lives(), onLoan: e.round == loanRound}
	t.place.name, t.attempt, inv.pending = inv.label, a, a
	defer func() {
		if inv.pending == a {
			inv.pending = nil
		}
	}()
	a.message, a.ok = inv.check()
	switch {
	case !a.onLoan:
		e.endStarvation(inv)
		e.answer(t, a)
	case t == e.checker:
		inv.provisional = a
	}
}

// answer takes an attempt's answer, unless a newer one has overtaken it.
func (e *Engine) answer(t *task, a *attempt) {
	inv := a.invariant
	if a.number < inv.answered || inv.broken {
		return
	}
	inv.answered = a.number
	inv.made++
	inv.endSpell()
	inv.patience = max(minPatience, 2*(e.timeline.Now-a.began))
	if a.ok {
		return
	}
	inv.broken = true
	e.logFailure(model.Invariant, inv.name, inv.name+": "+a.message, nil)
	if e.round != finalRound {
		e.endEarly()
		t.freeze()
	}
}

func (e *Engine) anyBroken() bool {
	return slices.ContainsFunc(e.invariants, func(inv *invariant) bool { return inv.broken })
}

// logChecks says how often each invariant was judged.
func (e *Engine) logChecks() {
	for _, inv := range e.invariants {
		inv.endSpell()
		e.log.Checks(wire.Checks{Invariant: inv.name, Made: inv.made, Missed: inv.missed})
	}
}

// endSpell counts the rounds without an answer as missed, if they were many in a row or all that there were.
func (inv *invariant) endSpell() {
	const blindSpell = 20
	if inv.unanswered >= blindSpell || inv.made == 0 {
		inv.missed += inv.unanswered
	}
	inv.unanswered = 0
}

// checkLast runs a final round of the invariants that have had none, and waits for it.
func (e *Engine) checkLast(t *task) {
	e.awaitRound(t)
	from := 0
	if e.round == finalRound {
		from = e.nextCheck
	}
	if from < len(e.invariants) {
		e.startRound(finalRound, from)
		e.awaitRound(t)
	}
}

func (e *Engine) awaitRound(t *task) {
	for e.checking {
		e.awaitingCheck.wait(t, "invariants")
	}
}

// checkerMeetsLock returns if the invariant is to wait for a held lock, and else postpones it. It waits
// when the holders are dead, for they would postpone it for ever, and in the final round.
func (e *Engine) checkerMeetsLock(t *task, lock unsafe.Pointer) {
	holders := e.holdersOf(lock, t)
	if e.round == finalRound {
		e.evict(t, lock, false)
	} else if len(holders) == 0 || slices.ContainsFunc(holders, func(holder *task) bool { return !holder.Dead }) {
		e.postponed(t, lock)
		runtime.Goexit()
	}
}

// evict takes a lock from its holders, for the final round. One that can go on gets some time to let go by
// itself, since what the lock guards may be half changed.
func (e *Engine) evict(checker *task, lock unsafe.Pointer, overdue bool) {
	for _, holder := range e.holdersOf(lock, checker) {
		switch {
		case holder.Dead:
		case holder == e.workload || holder == e.main:
			e.unlockFor(holder, holder.holds[holder.holding(lock)])
		case overdue || holder.restrained():
			e.kill(holder)
		}
	}
	if e.phase == testing && !overdue {
		e.evictLater(checker, lock, maxEvictions)
	}
}

// maxEvictions bounds how often a lock is taken from one holder only for another to get it first.
const maxEvictions = 100

func (e *Engine) evictLater(checker *task, lock unsafe.Pointer, tries int) {
	e.timeline.After(int64(gracePeriod), func() {
		if checker.wants == lock && tries > 0 {
			e.evict(checker, lock, true)
			e.evictLater(checker, lock, tries-1)
		}
	})
}
