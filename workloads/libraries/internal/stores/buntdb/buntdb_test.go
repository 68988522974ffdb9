package buntdb

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/internal/host"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/stores"
)

func TestKills(t *testing.T) {
	workload := stores.Workload{Open: Open, Compact: true, FaultyCreation: true, NoPowerLoss: true}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

func TestDiskFull(t *testing.T) {
	workload := stores.Workload{Open: Open, Compact: true, NoPowerLoss: true, DiskFaults: []sim.Fault{sim.DiskFull}}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

// Records have no checksum, and of the ways to tear one, load forgives only a short file or leading zeros.
func TestTornWrite(t *testing.T) {
	workload := stores.Workload{Open: Open}
	explorer.Test(t, workload.Run, explorer.Seeds(1),
		explorer.Expect(host.Opens+": invalid database"), explorer.Expect(workloads.NothingFromNowhere))
}

// Shrink syncs neither the new file nor its rename. TestTornWrite, without it, loses no acknowledged write.
func TestShrink(t *testing.T) {
	workload := stores.Workload{Open: Open, Compact: true}
	explorer.Test(t, workload.Run, explorer.Seeds(1),
		explorer.Expect(workloads.WritesSurvive), explorer.Expect(host.Opens+": invalid database"), explorer.Expect(workloads.NothingFromNowhere))
}

// Open does not sync the directory in which it creates the file. The other failures are TestTornWrite's.
func TestUnsyncedCreation(t *testing.T) {
	workload := stores.Workload{Open: Open, UnsyncedCreation: true, Disk: sim.StrictDisk}
	explorer.Test(t, workload.Run, explorer.Seeds(1),
		explorer.Expect(workloads.WritesSurvive), explorer.Expect("invalid database"), explorer.Expect(workloads.NothingFromNowhere))
}

// Commit ignores the error of its sync, and so acknowledges a record that is gone. load then skips
// the zeros in its place without counting them, and the next write lands on earlier records.
func TestDiskErrors(t *testing.T) {
	workload := stores.Workload{Open: Open, NoPowerLoss: true, DiskFaults: []sim.Fault{sim.DiskErrors}}
	explorer.Test(t, workload.Run, explorer.Seeds(1),
		explorer.Expect(workloads.WritesSurvive), explorer.Expect(host.Opens+": invalid database"), explorer.Expect(workloads.NothingFromNowhere))
}
