package bbolt

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/stores"
)

func TestWrites(t *testing.T) {
	workload := stores.Workload{Open: OpenAndSync, FrequentKills: true}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

func TestDiskErrors(t *testing.T) {
	workload := stores.Workload{Open: OpenAndSync, DiskFaults: []sim.Fault{sim.DiskErrors}}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}

func TestDiskFull(t *testing.T) {
	workload := stores.Workload{Open: OpenAndSync, DiskFaults: []sim.Fault{sim.DiskFull}}
	explorer.Test(t, workload.Run, explorer.Seeds(30))
}
