// Each way for a run to fail.
package verdicts

import (
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"
)

func lockBoth(a, b *sync.Mutex) {
	a.Lock()
	b.Lock()
	b.Unlock()
	a.Unlock()
}

// sometimes deadlock blocked
func TestLockOrder(t *testing.T) {
	var a, b sync.Mutex
	var wg sync.WaitGroup
	wg.Go(func() { lockBoth(&a, &b) })
	wg.Go(func() { lockBoth(&b, &a) })
	wg.Wait()
}

// want deadlock blocked
func TestUnwatchedTickerHidesNoDeadlock(t *testing.T) {
	time.NewTicker(time.Second)
	select {}
}

func yieldForever() {
	for {
		runtime.Gosched()
	}
}

// set steps 100000
// set seeds 5
// want livelock scheduling points
// guilty yieldForever
func TestYieldLoop(t *testing.T) {
	go yieldForever()
	select {}
}

// set steps 100000
// set seeds 5
// want livelock scheduling points
func TestSelectThatReadiesItself(t *testing.T) {
	c := make(chan int, 1)
	for {
		select {
		case c <- 1:
		case <-c:
		}
	}
}

// set steps 100000
// set seeds 1
// want livelock scheduling points
func TestCollectsForever(t *testing.T) {
	for {
		runtime.GC()
	}
}

// set timeout 1m
// want timeout 1m0s
func TestTimeout(t *testing.T) { time.Sleep(2 * time.Minute) }

// set seeds 1
// want timeout 1h0m0s
func TestEndlessTicker(t *testing.T) {
	for range time.Tick(time.Second) {
	}
}

//go:noinline
func spin() {
	for {
	}
}

// set hang 50ms
// set seeds 1
// want hang CPU
// guilty spin
func TestHang(t *testing.T) { spin() }

func explode(m map[int]int) { m[0] = 1 }

// want panic nil map
// guilty explode
func TestPanicInGoroutine(t *testing.T) {
	go explode(nil)
	time.Sleep(time.Second)
}

// want panic nil map
// guilty explode
func TestPanicInSubtest(t *testing.T) {
	t.Run("sub", func(*testing.T) { explode(nil) })
}

// want panic unlock of unlocked mutex
// guilty TestFatalError
func TestFatalError(t *testing.T) { new(sync.Mutex).Unlock() }

func recurse(n int) int { return recurse(n+1) + 1 }

// set seeds 1
// want panic stack overflow
// guilty recurse
func TestStackOverflow(t *testing.T) {
	debug.SetMaxStack(1 << 20)
	recurse(0)
}

// want exit os.Exit(0)
// guilty TestExit
func TestExit(t *testing.T) { os.Exit(0) }

// set seeds 1
// set memory 50_000_000
// want memory limit
// guilty TestMemory
func TestMemory(t *testing.T) {
	var kept [][]byte
	for {
		kept = append(kept, make([]byte, 1<<20))
	}
}

// want test sub: first 1
func TestFirstErrorCounts(t *testing.T) {
	t.Run("sub", func(t *testing.T) { t.Errorf("first %d", 1) })
	t.Error("second")
}

func leak() { select {} }

// set leaks on
// want leak 1
// guilty leak
func TestLeak(t *testing.T) {
	go leak()
	go time.Sleep(time.Hour)
}

func TestLeaksAreOptIn(t *testing.T) { go leak() }

// want test got 7
func TestLiteralNamesAFailure(t *testing.T) { t.Fatal(strings.Repeat("x", 9), "got", 7) }
