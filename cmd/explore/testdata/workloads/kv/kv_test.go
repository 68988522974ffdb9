package kv

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func TestOrdinary(t *testing.T) {}

// useAfterClose fails once a close is followed by a read.
func useAfterClose(w *sim.World) {
	closed := false
	w.Repeat(30, map[string]func(){
		"close": func() { closed = true },
		"idle":  func() { sim.Reachable("idled") },
		"read":  func() { sim.Always(!closed, "no read after close") },
	})
}

func TestBuggy(t *testing.T) { explorer.Test(t, useAfterClose, explorer.Seeds(20)) }

func TestKnown(t *testing.T) {
	explorer.Test(t, useAfterClose, explorer.Seeds(20), explorer.Expect("after close"))
}

func TestFixedButExpected(t *testing.T) {
	explorer.Test(t, func(*sim.World) {}, explorer.Seeds(5), explorer.Expect("after close"))
}

func TestKnownHidesNothing(t *testing.T) {
	explorer.Test(t, func(*sim.World) {
		problem := "known problem"
		if sim.Int("n", 0, 9) == 9 {
			problem = "new problem"
		}
		t.Errorf("%s", problem)
	}, explorer.Expect("known"))
}

func sweep(t *testing.T) {
	explorer.Test(t, func(w *sim.World) { sim.Sometimes(false, "never") }, explorer.Seeds(7))
}

func TestTable(t *testing.T) {
	t.Run("small", sweep)
	t.Run("large", sweep)
}

func TestSkipsFirst(t *testing.T) {
	t.Skip("not today")
	explorer.Test(t, useAfterClose)
}

func TestReturnsFirst(t *testing.T) {
	if t.Name() != "" {
		return
	}
	explorer.Test(t, useAfterClose)
}

func TestByHand(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Settle()
		sim.Unreachable("settled")
	})
}
