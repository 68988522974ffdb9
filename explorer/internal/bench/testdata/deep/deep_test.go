// Package deep holds failures that plain seeds seldom or never reach.
package deep

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func TestLadder(t *testing.T) {
	explorer.Test(t, func(*sim.World) {
		for floor := range 8 {
			sim.Mark("floor", floor)
			if !sim.Chance("climb", 1.0/6) {
				return
			}
		}
		sim.Unreachable("top")
	})
}

func TestMaze(t *testing.T) {
	explorer.Test(t, func(*sim.World) {
		needs := [4][]int{2: {0, 1}, 3: {2}}
		var open [4]bool
		try := func(lock int) bool {
			for _, other := range needs[lock] {
				if !open[other] {
					return false
				}
			}
			for gate := range 5 {
				sim.Mark("gate", lock, gate, open)
				if !sim.Chance("gate", 0.05) {
					return false
				}
			}
			return true
		}
		for range 500 {
			lock := sim.Int("lock", 0, 3)
			open[lock] = open[lock] || try(lock)
		}
		sim.Always(!open[3], "the maze holds")
	})
}

const magic = "\x89SEED\r\n\x1a"

// The parser reads each byte as it needs it.
func TestMagicStream(t *testing.T) {
	explorer.Test(t, func(*sim.World) {
		for i := range len(magic) {
			if sim.Int("byte", 0, 255) != int(magic[i]) {
				return
			}
		}
		sim.Unreachable("magic")
	})
}

// All the input is drawn before the parser sees any.
func TestMagicBuffer(t *testing.T) {
	explorer.Test(t, func(*sim.World) {
		var b [12]byte
		for i := range b {
			b[i] = byte(sim.Int("byte", 0, 255))
		}
		if b[0] == magic[0] && b[1] == magic[1] && b[2] == magic[2] && b[3] == magic[3] &&
			b[4] == magic[4] && b[5] == magic[5] && b[6] == magic[6] && b[7] == magic[7] {
			sim.Unreachable("magic")
		}
	})
}

// A walk that drifts away from the failure.
func TestUphill(t *testing.T) {
	explorer.Test(t, func(*sim.World) {
		height := 0
		for range 200 {
			if height = max(0, height-1); sim.Chance("up", 0.3) {
				height += 2
			}
			sim.Maximize("height", height)
			sim.Always(height < 30, "low")
		}
	})
}
