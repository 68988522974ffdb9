package raft

import (
	"testing"

	"github.com/hashicorp/raft"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

// README.md explains each failure that is expected here. Under plain go test, kept reproducers show them.

// diverged is in the name of each rule that replicas break by applying different commands.
const diverged = "record"

// TestChaos has short runs, under every default fault.
func TestChaos(t *testing.T) {
	explorer.Test(t, Workload{Operations: 200}.Run, explorer.Seeds(1), explorer.Expect(diverged))
}

// TestPartitionsAndStalls finds hashicorp/raft#695.
func TestPartitionsAndStalls(t *testing.T) {
	workload := Workload{Operations: 600, Faults: []sim.Fault{sim.Partitions, sim.Stalls}}
	explorer.Test(t, workload.Run, explorer.Seeds(1), explorer.Expect(diverged))
}

// TestWithoutFastPath is TestPartitionsAndStalls without the cause of its failure.
// Its kept reproducer fails it by another.
func TestWithoutFastPath(t *testing.T) {
	workload := Workload{Operations: 600, Faults: []sim.Fault{sim.Partitions, sim.Stalls}, NoFastPath: true}
	explorer.Test(t, workload.Run, explorer.Seeds(3), explorer.Expect(diverged))
}

// TestTransfers finds hashicorp/raft#696.
func TestTransfers(t *testing.T) {
	workload := Workload{Operations: 200, Faults: []sim.Fault{sim.Partitions}, Transfers: true}
	explorer.Test(t, workload.Run, explorer.Seeds(1), explorer.Expect(raft.ErrLeadershipTransferInProgress.Error()))
}

// TestSnapshots finds hashicorp/raft#697, and a follower that cannot match the entries that it has compacted.
func TestSnapshots(t *testing.T) {
	workload := Workload{Operations: 200, Faults: []sim.Fault{sim.Partitions}, Snapshots: true, Bursts: true}
	explorer.Test(t, workload.Run, explorer.Seeds(1), explorer.Expect(SnapshotsEnd), explorer.Expect(workloads.RecordsSurvive))
}

// TestTransfersUnderLoad passes here, and finds hashicorp/raft#581 in ../../../old/oldstores.
func TestTransfersUnderLoad(t *testing.T) {
	workload := Workload{Operations: 200, NoFaults: true, Transfers: true, Bursts: true}
	explorer.Test(t, workload.Run, explorer.Seeds(3))
}
