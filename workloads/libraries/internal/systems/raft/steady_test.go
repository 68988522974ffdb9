package raft

import (
	"strconv"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// TestSteadyLoad is ten writes a second with no faults, which make bench times.
func TestSteadyLoad(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		replicas := Workload{}.boot(w)
		for i := range 600 {
			time.Sleep(100 * time.Millisecond)
			for _, r := range replicas {
				if _, leader := r.raft.LeaderWithID(); string(leader) == r.Name() {
					_, _ = r.apply(strconv.Itoa(i))
				}
			}
		}
		writes := len(replicas[0].machine.read(0))
		sim.Always(writes > 500, "nearly every write commits", "writes", writes)
	}, explorer.Seeds(2))
}
