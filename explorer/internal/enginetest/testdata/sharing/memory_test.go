package sharing

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// restart has each life of a node hold some megabytes.
func restart(megabytes ...int) func(*sim.World) {
	return func(w *sim.World) {
		life := 0
		n := w.Node("a", func(context.Context) {
			var held [][]byte
			for range megabytes[life] {
				held = append(held, make([]byte, 1<<20))
			}
			time.Sleep(time.Hour)
			runtime.KeepAlive(held)
		})
		for life = 1; life < len(megabytes); life++ {
			n.Kill()
			n.Restart()
		}
	}
}

// set seeds 1
// set memory 50_000_000
// cannot keeps its memory when it dies
func TestDeadLivesAreNoLeak(t *testing.T) { explorer.Test(t, restart(9, 9, 9, 9, 9, 9, 9, 9, 9)) }

// set seeds 1
// set memory 50_000_000
// cannot keeps its memory when it dies
func TestOneDeadLifeIsNoLeak(t *testing.T) { explorer.Test(t, restart(35, 35)) }

// set seeds 1
// set memory 50_000_000
// want memory limit
func TestARecoveryMayRunOutOfMemory(t *testing.T) { explorer.Test(t, restart(1, 1, 100)) }

// set seeds 1
// set memory 50_000_000
func TestADeathLeavesTheWholeLimit(t *testing.T) { explorer.Test(t, restart(9, 45)) }
