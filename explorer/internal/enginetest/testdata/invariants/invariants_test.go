// Invariants that block, or meet locks.
package invariants

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func errorIf(broken bool) error {
	if broken {
		return errors.New("broken")
	}
	return nil
}

// breakFor sets a flag for a while, well before the end of the run.
func breakFor(broken *bool, d time.Duration) {
	time.Sleep(20 * time.Millisecond)
	*broken = true
	time.Sleep(d)
	*broken = false
	time.Sleep(20 * time.Millisecond)
}

// want invariant broken
func TestAskedAgainAfterARestart(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		broken := false
		var answers chan bool
		n := w.Node("a", func(context.Context) {
			answers = make(chan bool)
			for {
				answers <- false
			}
		})
		w.Invariant("asks", func() error {
			<-answers
			return errorIf(broken)
		})
		n.Pause()
		for range 100 { // which wears its patience out
			time.Sleep(time.Minute)
		}
		n.Restart()
		breakFor(&broken, time.Millisecond)
	})
}

// want invariant broken
func TestAskedAgainAfterALostAnswer(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		broken, first := false, true
		w.Invariant("asks", func() error {
			if first {
				first = false
				select {}
			}
			return errorIf(broken)
		})
		breakFor(&broken, time.Second)
	})
}

func TestOvertakenAnswerIsIgnored(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		first := true
		w.Invariant("asks", func() error {
			if first {
				first = false
				time.Sleep(5 * time.Second)
				return errors.New("out of date")
			}
			return nil
		})
		for range 10 {
			time.Sleep(time.Second)
		}
	})
}

func TestSlowInvariantDoesNotPileUp(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		running, most := 0, 0
		w.Invariant("slow", func() error {
			running++
			most = max(most, running)
			time.Sleep(100 * time.Millisecond)
			running--
			return nil
		})
		for range 1000 {
			time.Sleep(time.Millisecond)
		}
		sim.Always(most <= 8 && running <= 1, "few attempts overlap", most, running)
	})
}

// hog holds a lock at every idle moment. What it guards is torn meanwhile.
func hog(lock sync.Locker, torn *bool) {
	for {
		lock.Lock()
		*torn = true
		time.Sleep(time.Millisecond)
		*torn = false
		lock.Unlock()
	}
}

func starved(t *testing.T, hogs int, theirs, ours sync.Locker, breaks bool) {
	explorer.Test(t, func(w *sim.World) {
		torn, broken := false, false
		for range hogs {
			go hog(theirs, &torn)
		}
		w.Invariant("whole", func() error {
			ours.Lock()
			defer ours.Unlock()
			sim.Always(!torn, "the lock keeps the invariant out")
			return errorIf(broken && breaks)
		})
		breakFor(&broken, 5*time.Millisecond)
	})
}

var (
	mu sync.Mutex
	rw sync.RWMutex
)

// want invariant broken
func TestMutexAlwaysHeld(t *testing.T) { starved(t, 1, &mu, &mu, true) }

// want invariant broken
func TestMutexAlwaysContended(t *testing.T) { starved(t, 3, &mu, &mu, true) }

// want invariant broken
func TestAlwaysAWriter(t *testing.T) { starved(t, 2, &rw, rw.RLocker(), true) }

// want invariant broken
func TestAlwaysAReader(t *testing.T) { starved(t, 1, rw.RLocker(), &rw, true) }

func TestHealthyUnderAMutex(t *testing.T)  { starved(t, 3, &mu, &mu, false) }
func TestHealthyUnderWriters(t *testing.T) { starved(t, 2, &rw, rw.RLocker(), false) }

func TestStateBetweenTwoStepsIsNotJudged(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		balance := 0
		go func() {
			for {
				mu.Lock()
				time.Sleep(time.Millisecond)
				balance--
				mu.Unlock()
				mu.Lock()
				balance++
				mu.Unlock()
			}
		}()
		var ending atomic.Bool
		w.Invariant("balanced", func() error {
			mu.Lock()
			defer mu.Unlock()
			return errorIf(balance != 0 && !ending.Load())
		})
		time.Sleep(50 * time.Millisecond)
		ending.Store(true)
	})
}

func TestPostponedInvariantLeavesNothingLocked(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		var outer, inner sync.Mutex
		w.Invariant("both", func() error {
			outer.Lock()
			inner.Lock()
			inner.Unlock()
			outer.Unlock()
			return nil
		})
		inner.Lock()
		time.Sleep(time.Second)
		inner.Unlock()
		sim.Always(outer.TryLock(), "the outer lock is free")
		outer.Unlock()
	})
}

func TestLenderIsKilled(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		n := w.Node("a", func(context.Context) { hog(&mu, new(bool)) })
		w.Invariant("locks", func() error {
			mu.Lock()
			defer mu.Unlock()
			return nil
		})
		for range 10 {
			time.Sleep(3 * time.Millisecond)
			n.Restart()
		}
	})
}

// TestChecks, outside, looks at this one's counts.
func TestCounts(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Invariant("free", func() error { return nil })
		w.Invariant("locked out", func() error {
			mu.Lock()
			defer mu.Unlock()
			return nil
		})
		mu.Lock()
		defer mu.Unlock()
		for range 10 {
			time.Sleep(time.Second)
		}
	})
}

func TestAsksANodeThatIsLeftPaused(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		n := w.Node("a", func(context.Context) {})
		w.Invariant("answers", func() error { return n.Do(func() {}) })
		time.Sleep(time.Second)
		n.Pause()
	})
}
