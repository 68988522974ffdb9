package history_test

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/history"
	"github.com/seedsweep/seedsweep/sim"
)

func lostWrite(budget int) {
	h := history.New(history.Register[int]())
	h.Budget = budget
	h.Begin("a", history.Write(1)).Return(0)
	h.Begin("a", history.Read[int]()).Return(0)
	h.Assert()
}

func TestAssertFailsOnAViolation(t *testing.T) {
	explorer.Test(t, func(*sim.World) { lostWrite(0) }, explorer.Seeds(2), explorer.Expect(history.Linearizable))
}

func TestAssertFailsWhenOutOfBudget(t *testing.T) {
	explorer.Test(t, func(*sim.World) { lostWrite(1) }, explorer.Seeds(2), explorer.Expect(history.Decided))
}
