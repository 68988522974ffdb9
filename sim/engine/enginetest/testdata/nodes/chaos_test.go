package nodes

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func TestChaosKeepsItsLimits(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		a, b, c, spared := w.Node("a", idle), w.Node("b", idle), w.Node("c", idle), w.Node("spared", idle)
		trace := w.Trace()
		c.Crash()
		w.Invariant("limits", func() error {
			if !spared.Alive() || !a.Alive() && !b.Alive() {
				return fmt.Errorf("too many nodes are down")
			}
			return nil
		})
		w.Chaos(sim.Crashes.On(a, b, c).AtMost(2).Every(time.Second).For(3 * time.Second))
		time.Sleep(30 * time.Second)
		var crashed time.Duration
		crashes := 0
		for _, e := range trace.Events() {
			switch e.Kind {
			case "node_crashed":
				crashed = e.Time
				crashes++
			case "node_restarted":
				equal((e.Time - crashed).Round(time.Millisecond), 3*time.Second)
			}
		}
		sim.Always(crashes > 2, "crashes happen")
		w.Calm()
		time.Sleep(time.Minute)
		equal(a.Alive() && b.Alive() && c.Alive(), true)
	})
}

// want deadlock blocked
func TestChaosHidesNoDeadlock(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Node("a", idle)
		w.Chaos()
		select {}
	})
}

// TestEverything is recorded and replayed from its script.
func TestEverything(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		all := []*inbox{newInbox(w, "a"), newInbox(w, "b"), newInbox(w, "c")}
		pick := func() *inbox { return all[sim.Int("node", 0, 2)] }
		w.Chaos()
		sim.Int("outside", -5000, 5000)
		actions := map[string]func(){
			"send":  func() { pick().send(pick().Name()+":7", fmt.Sprint(sim.Buggify("site"))) },
			"sleep": func() { time.Sleep(time.Duration(sim.Int("ms", 0, 50)) * time.Millisecond) },
			"nested": func() {
				for range 2 {
					w.Repeat(2, map[string]func(){"inner": func() { sim.Chance("p", 0.5) }})
				}
			},
		}
		var wg sync.WaitGroup
		wg.Go(func() { w.Repeat(10, actions) })
		w.Repeat(20, actions)
		w.Repeat(5, actions)
		wg.Wait()
		w.Calm()
		all[0].got = ""
		all[1].send("a:7", "after")
		time.Sleep(time.Second)
		sim.Always(len(all[0].got) >= len("after"), "calm heals")
	})
}

// TestOwnNoise shows what each action draws.
func TestOwnNoise(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Repeat(2, map[string]func(){"draw": func() { sim.Mark("drew", rand.Int()) }})
	})
}
