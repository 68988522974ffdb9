package deep

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// A cave is a row of rooms, each with passages that lead nowhere. All their steps are marked.
type cave struct {
	rooms, passages, length int
	// The chances that a run goes on to the next room, or else into a passage, and a step further along that.
	onward, aside, along float64
}

func (c cave) walk(*sim.World) {
	for room := range c.rooms {
		sim.Mark("room", room)
		if !sim.Chance("onward", c.onward) {
			c.stray(room)
			return
		}
	}
	sim.Unreachable("daylight")
}

func (c cave) stray(room int) {
	passage, chance := sim.Int("passage", 1, c.passages), c.aside
	for step := 0; step < c.length && sim.Chance("step", chance); step++ {
		sim.Mark("passage", room, passage, step)
		chance = c.along
	}
}

// It has 400 states, most of them in short dead ends.
func TestWarren(t *testing.T) {
	explorer.Test(t, cave{rooms: 40, passages: 3, length: 3, onward: 1.0 / 8, aside: 1.0 / 2, along: 1.0 / 3}.walk)
}

// It has 312 states, in dead ends that are easier than the way on, and go deeper than it does.
func TestDecoys(t *testing.T) {
	explorer.Test(t, cave{rooms: 12, passages: 1, length: 25, onward: 1.0 / 20, aside: 1.0 / 4, along: 1.0 / 2}.walk)
}
