// The tests of explore edit this file at its comments, and none of those edits but the one of "fixed" mends a bug.
package kept

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

const fixed = false

var leaseLock sync.Mutex

func outlivesLease() bool {
	// top of the lease
	expiry := time.Now().Add(400 * time.Millisecond)
	leaseLock.Lock()
	defer leaseLock.Unlock()
	return time.Now().After(expiry) && !fixed
}

func TestLease(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		holder := w.Node("holder", func(context.Context) {})
		w.Chaos(sim.Stalls.Every(80 * time.Millisecond))
		w.Repeat(25, map[string]func(){"use": func() {
			holder.Do(func() { sim.Always(!outlivesLease(), "the lease holds") })
		}})
	})
}

func TestDelayedSync(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		var journal *os.File
		store := w.Node("store", func(context.Context) {
			journal, _ = os.OpenFile("/journal", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
			root, _ := os.Open("/")
			root.Sync()
		})
		store.Do(func() {})
		// before chaos
		w.Chaos(sim.Crashes)
		// before repeat
		acknowledged := 0
		w.Repeat(25, map[string]func(){"append": func() {
			err := store.Do(func() {
				journal.WriteString(".")
				time.AfterFunc(15*time.Millisecond, func() { journal.Sync() })
			})
			if err == nil {
				acknowledged++
			}
		}})
		w.Calm()
		store.Do(func() {
			text, _ := os.ReadFile("/journal")
			sim.Always(len(text) >= acknowledged, "appends survive")
		})
	})
}

func count(t *testing.T) {
	var total atomic.Int64
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() { total.Store(total.Load() + 1) })
	}
	group.Wait()
	if total.Load() != 2 && !fixed {
		t.Fatal("an increment was lost")
	}
}

func TestCounter(t *testing.T) { explorer.Test(t, func(*sim.World) { count(t) }) }

func TestOrdinary(t *testing.T) { t.Run("inner", count) }

const badKey = 3

func TestKey(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Repeat(5, map[string]func(){"get": func() { sim.Always(sim.Int("key", 0, 9) != badKey, "the key is there") }})
	})
}
