package goleveldb

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/internal/host"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/stores"
)

func TestWrites(t *testing.T) {
	workload := stores.Workload{Open: OpenSyncingNames, Compact: true}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

func TestDiskFull(t *testing.T) {
	workload := stores.Workload{Open: OpenSyncingNames, Compact: true, DiskFaults: []sim.Fault{sim.DiskFull}}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

func TestWithoutSyncingNames(t *testing.T) {
	workload := stores.Workload{Open: Open, Compact: true, UnsyncedCreation: true}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

// A first manifest with no CURRENT yet is taken for a database that has lost its CURRENT.
func TestInterruptedCreation(t *testing.T) {
	workload := stores.Workload{Open: OpenSyncingNames, Compact: true, FaultyCreation: true}
	explorer.Test(t, workload.Run, explorer.Seeds(1), explorer.Expect(host.Opens))
}

// A new journal takes writes, and the manifest names a new table, before the directory is synced.
// The common disk syncs a file's name with the file.
func TestUnsyncedNames(t *testing.T) {
	workload := stores.Workload{Open: Open, Compact: true, Disk: sim.StrictDisk}
	explorer.Test(t, workload.Run, explorer.Seeds(30),
		explorer.Expect(workloads.WritesSurvive), explorer.Expect(host.Opens+": file missing"))
}

// When SetMeta fails, newManifest removes a manifest that CURRENT may already name. The next Open copies
// that CURRENT over CURRENT.bak, the only good one, or reuses the manifest's number.
func TestDiskErrors(t *testing.T) {
	workload := stores.Workload{Open: OpenSyncingNames, Compact: true, DiskFaults: []sim.Fault{sim.DiskErrors}}
	explorer.Test(t, workload.Run, explorer.Seeds(1), explorer.Expect(host.Opens))
}
