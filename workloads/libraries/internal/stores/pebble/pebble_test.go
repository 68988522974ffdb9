package pebble

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/stores"
)

func TestWrites(t *testing.T) {
	workload := stores.Workload{Open: Open, Compact: true, FaultyCreation: true, UnsyncedCreation: true}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

func TestDiskErrors(t *testing.T) {
	workload := stores.Workload{Open: Open, Compact: true, DiskFaults: []sim.Fault{sim.DiskErrors}}
	explorer.Test(t, workload.Run, explorer.Seeds(20))
}

func TestDiskFull(t *testing.T) {
	workload := stores.Workload{Open: Open, Compact: true, DiskFaults: []sim.Fault{sim.DiskFull}}
	explorer.Test(t, workload.Run, explorer.Seeds(20))
}
