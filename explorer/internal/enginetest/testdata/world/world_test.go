// Stepping by hand, tasks, invariants and actions.
package world

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func equal[T comparable](got, want T) { sim.Always(got == want, "equal", "got", got, "want", want) }

func TestSettleFiresNothing(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		ran, fired := 0, false
		time.AfterFunc(0, func() { fired = true })
		for range 3 {
			go func() { go func() { ran++ }() }()
		}
		w.Settle()
		equal(ran, 3)
		equal(fired, false)
		equal(w.Pending(), 1)
	})
}

// want test only from the workload's own goroutine
func TestSettleFromElsewhere(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		go w.Settle()
		time.Sleep(time.Second)
	})
}

func TestScheduleAndTick(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		trace, order := w.Trace(), ""
		var mu sync.Mutex
		for i, delay := range []time.Duration{2, 1, 1} {
			time.Now()
			w.Schedule(delay*time.Second, fmt.Sprint(i), func() {
				order += fmt.Sprint(i)
				mu.Lock()
				order += "."
				mu.Unlock()
			})
		}
		equal(w.Pending(), 3)
		equal(w.Tick(), 2)
		equal(order, "1.2.")
		w.RunUntilIdle()
		equal(order, "1.2.0.")
		equal(w.Tick(), 0)
		var seen []string
		for _, e := range trace.Events() {
			seen = append(seen, strings.TrimPrefix(e.Kind, "event_")+e.Get("label"))
		}
		equal(strings.Join(seen, " "), "scheduled0 scheduled1 scheduled2 started1 started2 started0")
	})
}

// set seeds 4
// want livelock 10000 ticks
func TestRunUntilIdleGuard(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		var again func()
		again = func() { w.Schedule(time.Millisecond, "again", again) }
		again()
		w.RunUntilIdle()
	})
}

func TestTraceIsValues(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		trace := w.Trace()
		sim.Log("put", "key", 7, "alone")
		before, altered := trace.Events(), trace.Events()
		altered[0].Details[0].Value = "8"
		equal(sim.Compare(before, trace.Events()), nil)
		equal(fmt.Sprint(before[0].Details), "[{key 7} { alone}]")
		sim.Always(strings.Contains(sim.Compare(before, altered).Error(), "key=8"), "the difference is named")
	})
}

// set seeds 1
func TestBurstCancelsContexts(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		cancelled := false
		w.Node("a", func(ctx context.Context) {
			for ctx.Err() == nil {
				time.Sleep(0)
			}
			cancelled = true
		})
		time.Sleep(time.Second)
		equal(cancelled, true)
	})
}

// set seeds 1
// want livelock one instant
func TestSecondBurst(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Node("a", func(context.Context) {
			for {
				time.Sleep(0)
			}
		})
		time.Sleep(time.Second)
	})
}

func TestTasks(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		ticks := 0
		var mu sync.Mutex
		looper := sim.Go("looper", func() {
			mu.Lock()
			for range time.Tick(time.Second) {
				ticks++
			}
		})
		detached := false
		sim.Go("detached", func() { time.Sleep(time.Second); detached = true }).Detach()
		time.Sleep(2500 * time.Millisecond)
		equal(looper.Done(), false)
		looper.Abort()
		equal(looper.Join(), sim.ErrAborted)
		equal(looper.Done(), true)
		mu.Lock()
		w.RunUntilIdle()
		equal(ticks, 2)
		equal(detached, true)

		cause := errors.New("cause")
		err := sim.Go("bomb", func() { panic(cause) }).Join()
		equal(errors.Is(err, sim.ErrPanicked) && errors.Is(err, cause), true)
		equal(sim.Go("fine", func() {}).Join(), nil)
	})
}

func bomb() { panic("boom") }

// want panic task bomb panicked and nobody joined it: boom
// guilty bomb
func TestUnjoinedPanic(t *testing.T) {
	explorer.Test(t, func(w *sim.World) { sim.Go("bomb", bomb) })
}

// want invariant small: 2
func TestInvariantRunsWhenSettled(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		n := 0
		w.Invariant("small", func() error { return errorIf(n > 1, n) })
		for _, n = range []int{1, 2, 0} {
			time.Sleep(time.Second)
		}
	})
}

func errorIf(bad bool, v any) error {
	if bad {
		return fmt.Errorf("%v", v)
	}
	return nil
}

// want invariant last: true
func TestInvariantRunsAtTheEnd(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		bad := false
		w.Invariant("last", func() error { return errorIf(bad, bad) })
		bad = true
	})
}

// want invariant last: true
func TestInvariantRunsAfterAFailure(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		bad := false
		var mu sync.Mutex
		w.Invariant("last", func() error {
			mu.Lock()
			defer mu.Unlock()
			return errorIf(bad, bad)
		})
		mu.Lock()
		bad = true
		select {}
	})
}

func TestInvariantIsPostponed(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		var mu sync.Mutex
		torn, checks, others := false, 0, 0
		w.Invariant("whole", func() error {
			mu.Lock()
			defer mu.Unlock()
			checks++
			return errorIf(torn, "torn")
		})
		w.Invariant("other", func() error { others++; return nil })
		mu.Lock()
		torn = true
		time.Sleep(time.Second)
		torn = false
		equal([2]int{checks, others}, [2]int{0, 1})
		mu.Unlock()
		time.Sleep(time.Second)
		equal(checks, 1)
	})
}

func TestRepeat(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		var did []string
		start := time.Now()
		w.Repeat(10, map[string]func(){
			"a": func() { did = append(did, fmt.Sprint("a", sim.Int("n", 3, 4))) },
			"b": func() { did = append(did, fmt.Sprint("b", sim.Chance("p", 0.5))) },
		})
		sim.Always(len(did) >= 1 && len(did) <= 10, "within max")
		sim.Sometimes(len(did) == 10, "all")
		sim.Sometimes(len(did) < 5, "few")
		sim.Sometimes(time.Since(start) > time.Second, "gaps")
		for _, want := range []string{"a3", "a4", "btrue", "bfalse"} {
			sim.Sometimes(slices.Contains(did, want), want)
		}
	})
}

func TestBuggify(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		count := func() (fired int) {
			for range 100 {
				if sim.Buggify("site") {
					fired++
				}
			}
			return fired
		}
		fired := count()
		sim.Sometimes(fired == 0, "off")
		sim.Sometimes(fired > 10, "on")
		w.Calm()
		equal(count(), 0)
	})
}

// TestObserved is run with and without OBSERVE=1, which must change no draw.
func TestObserved(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		observe := os.Getenv("OBSERVE") != ""
		var wg sync.WaitGroup
		order := ""
		for i := range 4 {
			wg.Go(func() {
				now, m := time.Now(), map[int]string{1: "a", 2: "b"}
				if observe {
					sim.Log("seen", "at", now, "map", m, "error", errors.New("e"))
				}
				order += fmt.Sprint(i, now.Format(time.Kitchen), sim.Int("n", 0, 100))
			})
		}
		wg.Wait()
		sim.Mark("order", order)
	})
}

// want assertion too late
func TestFailsBetweenActions(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		time.AfterFunc(20*time.Millisecond, func() { sim.Unreachable("too late") })
		w.Repeat(1000, map[string]func(){"nothing": func() {}})
		if os.Getenv("RETURN") == "" {
			time.Sleep(time.Second)
		}
	})
}

// want panic boom
func TestExpectedFailureHidesNoOther(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		t.Error("known")
		bomb()
	}, explorer.Expect("known"))
}

// want invariant free: true
func TestBlockedInvariantStopsNoOther(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		gate, bad := make(chan int), false
		w.Invariant("blocked", func() error { <-gate; return nil })
		w.Invariant("free", func() error { return errorIf(bad, bad) })
		time.AfterFunc(time.Minute, func() { close(gate) })
		for _, bad = range []bool{false, true, false} {
			time.Sleep(time.Second)
		}
	})
}

func TestInvariantThatAsksAGoroutine(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		answers, asked := make(chan int), 0
		go func() {
			for {
				answers <- 1
			}
		}()
		w.Invariant("asks", func() error { asked += <-answers; return nil })
		time.Sleep(time.Second)
		sim.Always(asked > 0 && asked < 100, "asked a few times", asked)
	})
}
