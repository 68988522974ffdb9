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
		h := &history{}
		replicas := Workload{}.boot(w, h)
		for i := range 600 {
			time.Sleep(100 * time.Millisecond)
			for _, r := range replicas {
				if _, leader := r.raft.LeaderWithID(); string(leader) == r.Name() {
					r.Do(func() { _ = r.raft.Apply([]byte(strconv.Itoa(i)), time.Second).Error() })
				}
			}
		}
		sim.Always(len(h.entries) > 500, "nearly every write commits", "writes", len(h.entries))
	}, explorer.Seeds(2))
}
