package deep

import (
	"sync/atomic"
	"testing"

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
