//go:build linux && (amd64 || arm64)

package engine

import (
	"slices"
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/rt"
)

// An invariant starves if a lock that it needs is held whenever everything has blocked. Then the next
// goroutine to take that lock lends it: it waits, before its critical section has begun, until all others
// have blocked and the invariant has run with the lock as if it were free. To the program, that
// goroutine is only slow.
//
// The lender may be between two steps of one change, where no invariant has to hold. So the answer is
// provisional. It counts only if the lender goes on to block with the lock, which makes the state that
// was checked the last one that anybody could see before time passes.

const (
	// starvesAfter is how many rounds in a row must postpone an invariant before locks are lent to it.
	starvesAfter = 2
	// maxAwaited bounds the locks that are lent to one invariant.
	maxAwaited = 16
	// maxLoanRounds bounds those between two settled rounds.
	maxLoanRounds = 256
)

type loans struct {
	// starving holds the invariants that await a lock.
	starving []*invariant
	// lenders wait for a round.
	lenders    []*task
	loanRounds int
}

// starvation is the lock-related part of an invariant.
type starvation struct {
	postponements int
	awaited       []unsafe.Pointer
	// provisional is the attempt that answered since an awaited lock was last taken.
	provisional *attempt
}

// loanUse is the loan-related part of a task.
type loanUse struct {
	// lends is the lock that it has just taken and offers, and borrowers counts the uses of it.
	lends     unsafe.Pointer
	borrowers int
	// borrows holds the locks that the task, which runs an invariant, has on loan.
	borrows []loan
}

type loan struct {
	lock   unsafe.Pointer
	lender *task
}

// postponed is called when the checker's attempt has met a held lock, and is about to end.
func (e *Engine) postponed(t *task, lock unsafe.Pointer) {
	inv := t.attempt.invariant
	if e.round == settledRound {
		inv.postponements++
		provisional := inv.provisional
		inv.provisional = nil
		if provisional != nil && slices.Contains(provisional.borrowed, lock) {
			e.answer(t, provisional)
		}
	}
	if inv.postponements < starvesAfter || slices.Contains(inv.awaited, lock) {
		return
	}
	if len(inv.awaited) == 0 {
		e.starving = append(e.starving, inv)
	} else if len(inv.awaited) == maxAwaited {
		inv.awaited = inv.awaited[1:]
	}
	inv.awaited = append(inv.awaited, lock)
}

func (e *Engine) endStarvation(inv *invariant) {
	inv.starvation = starvation{}
	e.starving = slices.DeleteFunc(e.starving, func(other *invariant) bool { return other == inv })
}

// offer is called when a task has just taken a lock. It waits if an invariant starves for that lock.
func (e *Engine) offer(t *task, lock unsafe.Pointer, mode rt.LockMode) {
	if t.checks || mode == rt.FileLock || mode == rt.NotHeld {
		return
	}
	awaited := false
	for _, inv := range e.starving {
		if slices.Contains(inv.awaited, lock) {
			awaited, inv.provisional = true, nil
		}
	}
	mayWait := t.Quiet == 0 && !t.unpreemptible && !t.restrained()
	roundMayFollow := !e.checking && e.round != finalRound && !e.fair && e.loanRounds < maxLoanRounds
	if !awaited || !mayWait || !roundMayFollow {
		return
	}
	t.lends = lock
	e.lenders = append(e.lenders, t)
	for t.lends != nil || t.borrowers > 0 {
		t.block("a lock that an invariant holds")
	}
}

// serveLenders is called when nothing is runnable but for the lenders, and makes something so.
func (e *Engine) serveLenders() {
	if e.round == finalRound {
		e.releaseLenders()
	} else if !e.leaveBlockedCheck() {
		e.loanRounds++
		e.startRound(loanRound, 0)
	}
}

// releaseLenders lets the lenders go on. One whose lock a blocked attempt still has waits for that.
func (e *Engine) releaseLenders() {
	for _, t := range e.lenders {
		t.lends = nil
		t.Wake()
	}
	e.lenders = nil
}

// borrow gives the checker a lock if all who hold it lend it, and tells whether it did.
func (e *Engine) borrow(t *task, lock unsafe.Pointer) bool {
	holders := e.holdersOf(lock, t)
	keeps := func(holder *task) bool { return holder.lends != lock || holder.borrowers > 0 || holder.Dead }
	if len(holders) == 0 || slices.ContainsFunc(holders, keeps) {
		return false
	}
	for _, lender := range holders {
		lender.borrowers++
		t.borrows = append(t.borrows, loan{lock, lender})
	}
	t.attempt.borrowed = append(t.attempt.borrowed, lock)
	t.Borrowing = true
	return true
}

// GiveBack implements rt.Engine.
func (e *Engine) GiveBack(g *rt.G, lock unsafe.Pointer) bool {
	t := taskOf(g)
	before := len(t.borrows)
	t.borrows = slices.DeleteFunc(t.borrows, func(l loan) bool {
		if l.lock == lock {
			l.lender.borrowers--
			if l.lender.lends == nil {
				l.lender.Wake()
			}
		}
		return l.lock == lock
	})
	t.Borrowing = len(t.borrows) > 0
	return len(t.borrows) < before
}
