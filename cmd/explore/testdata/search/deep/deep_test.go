package deep

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func TestLadder(t *testing.T) {
	explorer.Test(t, func(*sim.World) {
		for floor := range 8 {
			if sim.Mark("floor", floor); sim.Int("rung", 0, 5) != 3 {
				return
			}
		}
		sim.Unreachable("top")
	})
}

func TestUnmarked(t *testing.T) {
	explorer.Test(t, func(*sim.World) {
		a, b, c, d, e := sim.Int("a", 0, 19), sim.Int("b", 0, 19), sim.Int("c", 0, 19), sim.Int("d", 0, 19), sim.Int("e", 0, 19)
		if a == 1 && b == 2 && c == 3 && d == 4 && e == 5 {
			sim.Unreachable("in")
		}
	})
}

// This is a ladder on which each floor needs a restart too. The door keeps the sweep's one plain seed off it.
func TestRestarts(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		var boots atomic.Int64
		w.Node("a", func(context.Context) { boots.Add(1) })
		w.Chaos(sim.Kills.For(time.Millisecond).Every(5 * time.Millisecond))
		floor, seen, fallen := 0, int64(1), sim.Int("door", 0, 7) != 3
		w.Repeat(40, map[string]func(){"climb": func() {
			if fallen || boots.Load() == seen {
				return
			}
			sim.Mark("floor", floor)
			floor, seen, fallen = floor+1, boots.Load(), sim.Int("rung", 0, 7) != 3
			sim.Always(fallen || floor < 3, "worn out")
		}})
	})
}

func TestSign(t *testing.T) {
	explorer.Test(t, func(*sim.World) { Sign(sim.Int("n", 0, 9)) })
}

func TestAtomicFunctions(t *testing.T) {
	var total, done int32
	for range 2 {
		go func() {
			atomic.StoreInt32(&total, atomic.LoadInt32(&total)+1)
			atomic.AddInt32(&done, 1)
		}()
	}
	for atomic.LoadInt32(&done) < 2 {
	}
	if total != 2 {
		t.Fatal("lost an update")
	}
}
