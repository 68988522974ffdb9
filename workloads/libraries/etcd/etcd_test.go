// Package etcd runs an unmodified three-node etcd, with real clients, disks and faults. It is a module of
// its own, since it takes minutes to build. Each vN.mod is a -modfile for that older version.
package etcd

import (
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

// withPowerOn is the default families but for power loss.
var withPowerOn = []sim.Fault{sim.Partitions, sim.Drops, sim.Resets, sim.Kills, sim.Pauses, sim.Stalls, sim.ClockSkew}

func register(w *sim.World, o options, faults ...sim.Fault) {
	bootCluster(w, o)
	w.Chaos(faults...)
	workloads.Register(w, connectKV())
}

func log(w *sim.World, o options, faults ...sim.Fault) {
	bootCluster(w, o)
	w.Chaos(faults...)
	workloads.Log(w, connectRecords())
}

// TestChaos has etcd's default settings, under every default fault.
func TestChaos(t *testing.T) {
	explorer.Test(t, func(w *sim.World) { register(w, options{}) }, explorer.Seeds(5))
}

func TestTransactions(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		bootCluster(w, options{})
		w.Chaos()
		workloads.Transactions(w, workloads.StrictSerializable, connectSTM())
	}, explorer.Seeds(5))
}

// TestLocks counts on less than the whole lease, since a member's clock may run 5% fast.
func TestLocks(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		bootCluster(w, options{})
		w.Chaos()
		workloads.Lock(w, connectMutex(), workloads.Lease(leaseTTL*9/10))
	}, explorer.Seeds(5))
}

// TestWatches allows for the backoffs of TCP and gRPC, which both grow to two minutes. On v3.5.5 it finds etcd-io/etcd#15271.
func TestWatches(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		bootCluster(w, options{snapshotOften: true})
		w.Chaos(withPowerOn...)
		workloads.Log(w, connectWatched(), workloads.Recovery(5*time.Minute))
	}, explorer.Seeds(5))
}

// TestSnapshots finds that a member silently loses writes, or for the same cause panics at every start.
// README.md explains how.
func TestSnapshots(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.SetDisk(sim.StrictDisk)
		log(w, options{snapshotOften: true, mendLog: true}, sim.Crashes, sim.Partitions)
	}, explorer.Seeds(100), explorer.Expect("record"), explorer.Expect("failed to recover v3 backend from snapshot"))
}

// TestSnapshotsWithPowerOn is its twin without that cause.
func TestSnapshotsWithPowerOn(t *testing.T) {
	explorer.Test(t, func(w *sim.World) { log(w, options{snapshotOften: true}, withPowerOn...) }, explorer.Seeds(5))
}

// TestTornLog finds that a member will not start after a power loss has torn a sector of its log.
func TestTornLog(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.SetDisk(sim.StrictDisk)
		register(w, options{}, sim.Crashes)
	}, explorer.Seeds(100), explorer.Expect("a member starts"))
}

// TestPauses has only pauses, long enough for an election, after which a deposed leader does not know it.
func TestPauses(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		register(w, options{}, sim.Pauses.AtMost(1).For(3*time.Second).Every(500*time.Millisecond))
	}, explorer.Seeds(5))
}

// TestSlowLinks pauses members for long enough to be deposed, on links like those between regions, so that a pause
// finds calls in progress. On v3.6.8 it finds etcd-io/etcd#20418.
func TestSlowLinks(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.SetLink(sim.Link{MinDelay: 20 * time.Millisecond, MaxDelay: 60 * time.Millisecond})
		bootCluster(w, options{})
		w.Chaos(sim.Pauses.AtMost(1).For(3500 * time.Millisecond).Every(500 * time.Millisecond))
		workloads.Register(w, keepKV(), workloads.Keys(1), workloads.Clients(len(memberNames)), workloads.Timeout(time.Second))
	}, explorer.Seeds(5))
}

// TestSerializableReads shows that the check can fail: etcd documents that these reads may be stale.
func TestSerializableReads(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		bootCluster(w, options{})
		w.Chaos()
		workloads.Register(w, connectKV(clientv3.WithSerializable()))
	}, explorer.Seeds(20), explorer.Expect(workloads.Linearizable))
}

// TestBusyWriters stalls and kills members. On v3.5.2 it finds etcd-io/etcd#13766.
func TestBusyWriters(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		stalls := sim.Stalls.AtMost(1).Every(50 * time.Millisecond).For(400 * time.Millisecond)
		log(w, options{}, stalls, sim.Kills.AtMost(1).Every(2*time.Second).For(100*time.Millisecond))
	}, explorer.Seeds(5))
}
