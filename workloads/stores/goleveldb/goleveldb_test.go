package goleveldb

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/stores"
)

func TestWrites(t *testing.T) {
	workload := stores.Workload{Open: OpenSyncingNames, Compact: true}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

func TestDiskFull(t *testing.T) {
	workload := stores.Workload{Open: OpenSyncingNames, Compact: true, DiskFaults: []sim.Fault{sim.DiskFull}}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

// A first manifest with no CURRENT yet is taken for a database that has lost its CURRENT.
func TestInterruptedCreation(t *testing.T) {
	workload := stores.Workload{Open: OpenSyncingNames, Compact: true, FaultyCreation: true}
	explorer.Test(t, workload.Run, explorer.Seeds(60), explorer.Expect(stores.Creates))
}

// A new journal takes writes, and the manifest names a new table, before the directory is synced.
// TestWrites differs only in syncing it.
func TestUnsyncedNames(t *testing.T) {
	workload := stores.Workload{Open: Open, Compact: true}
	explorer.Test(t, workload.Run, explorer.Seeds(150),
		explorer.Expect(stores.Survive), explorer.Expect(stores.Reopens+": file missing"))
}
