//go:build seedsweep

// Only the explore command builds these workloads. Plain go test requires an expected failure to occur,
// and then shrinks it, which takes minutes.

package raft

import (
	"testing"

	"github.com/hashicorp/raft"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// TestChaos has short runs, under every default fault.
func TestChaos(t *testing.T) {
	explorer.Test(t, func(w *sim.World) { replicate(w, unchanged, 60) }, explorer.Expect(sameSequence))
}

// TestPartitionsAndStalls finds that replicas diverge. docs/systems.md explains how.
func TestPartitionsAndStalls(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		replicate(w, unchanged, 300, sim.Partitions, sim.Stalls)
	}, explorer.Expect(sameSequence))
}

func unchanged(t *raft.NetworkTransport) raft.Transport { return t }
