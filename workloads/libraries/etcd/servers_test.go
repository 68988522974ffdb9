package etcd

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// server is the etcd command, at the version that this module requires.
const server = "go.etcd.io/etcd/server/v3"

// TestServers runs three of those, each in a process of its own, under every default fault.
func TestServers(t *testing.T) {
	explorer.Test(t, func(w *sim.World) { register(w, options{server: server}) }, explorer.Seeds(5))
}

// TestRollingUpgrade moves the members from v3.5 to v3.6, one at a time, among the other faults.
func TestRollingUpgrade(t *testing.T) {
	upgrades := sim.Upgrades(func(member string) []sim.Program {
		return []sim.Program{command(server+"@v3.6.17", member)}
	})
	faults := []sim.Fault{upgrades.AtMost(1), sim.Partitions, sim.Drops, sim.Resets, sim.Crashes, sim.Kills, sim.Pauses, sim.Stalls, sim.ClockSkew}
	explorer.Test(t, func(w *sim.World) { register(w, options{server: server + "@v3.5.36"}, faults...) }, explorer.Seeds(5))
}
