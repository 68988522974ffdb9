package regress

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func TestLease(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		var done, expired atomic.Bool
		time.AfterFunc(200*time.Microsecond, func() { expired.Store(true) })
		go done.Store(true)
		time.Sleep(50 * time.Microsecond)
		sim.Always(done.Load() && !expired.Load(), "done in time")
	})
}

func addOne(n *atomic.Int64) {
	old := n.Load()
	n.Store(old + 1)
}

func TestLostUpdate(t *testing.T) {
	var n atomic.Int64
	var group sync.WaitGroup
	group.Go(func() { addOne(&n) })
	group.Go(func() { addOne(&n) })
	group.Wait()
	sim.Always(n.Load() == 2, "no update is lost")
}

// The steps begin after a wait that differs from run to run.
func TestSlowStart(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Node("idle", func(context.Context) {})
		w.Chaos()
		time.Sleep(time.Second + rand.N(time.Minute))
		began := time.Now()
		w.Repeat(20, map[string]func(){"fire": func() {
			since := time.Since(began)
			sim.Always(since < 5*time.Millisecond || since > 5*time.Second, "nothing fires soon after the start")
		}})
	})
}
