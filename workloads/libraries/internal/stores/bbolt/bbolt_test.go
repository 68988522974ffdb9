package bbolt

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/internal/host"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/stores"
)

// A damaged file shows as lost writes, or as any of a dozen panics. The twins of these tests have no failure at all.
var anyFailure = explorer.Expect("")

func TestWrites(t *testing.T) {
	workload := stores.Workload{Open: Open, UnsyncedCreation: true, NoKills: true}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

func TestKills(t *testing.T) {
	workload := stores.Workload{Open: Open, UnsyncedCreation: true, NoPowerLoss: true}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

func TestSyncAfterOpen(t *testing.T) {
	workload := stores.Workload{Open: OpenAndSync, UnsyncedCreation: true}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

func TestDiskErrors(t *testing.T) {
	workload := stores.Workload{Open: Open, UnsyncedCreation: true, NoPowerLoss: true, DiskFaults: []sim.Fault{sim.DiskErrors}}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

// A meta page whose sync has failed stays in the cache, where no later sync can reach it. The rest is as in
// TestKillThenPowerLoss. TestDiskErrors differs only in keeping the power on.
func TestFailedSyncThenPowerLoss(t *testing.T) {
	workload := stores.Workload{Open: OpenAndSync, DiskFaults: []sim.Fault{sim.DiskErrors}}
	explorer.Test(t, workload.Run, explorer.Seeds(1), anyFailure)
}

func TestDiskFull(t *testing.T) {
	workload := stores.Workload{Open: OpenAndSync, UnsyncedCreation: true, DiskFaults: []sim.Fault{sim.DiskFull}}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

// Open does not sync the directory in which it creates the file. Creating it again may be interrupted.
func TestUnsyncedCreation(t *testing.T) {
	workload := stores.Workload{Open: OpenAndSync, UnsyncedCreation: true, Disk: sim.StrictDisk}
	explorer.Test(t, workload.Run, explorer.Seeds(1), explorer.Expect(workloads.WritesSurvive), explorer.Expect(host.Opens))
}

// Open trusts a meta page that a killed process wrote but never synced, and the next commit overwrites pages
// that the durable meta page still uses. TestSyncAfterOpen differs only in syncing first.
func TestKillThenPowerLoss(t *testing.T) {
	workload := stores.Workload{Open: Open}
	explorer.Test(t, workload.Run, explorer.Seeds(1), anyFailure)
}

// DB.init writes the first four pages in place, and Open takes any file that is not empty for a database.
func TestInterruptedCreation(t *testing.T) {
	workload := stores.Workload{Open: OpenAndSync, FaultyCreation: true}
	explorer.Test(t, workload.Run, explorer.Seeds(1), explorer.Expect(host.Opens))
}
