//go:build seedsweep

// Plain go test leaves this file out: it requires each expected failure to occur, and some of these are rare.

package buntdb

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/stores"
)

// Open does not sync the directory in which it creates the file. The other failures are TestTornWrite's.
func TestUnsyncedCreation(t *testing.T) {
	workload := stores.Workload{Open: Open, UnsyncedCreation: true}
	explorer.Test(t, workload.Run,
		explorer.Expect(stores.FilesSurvive), explorer.Expect("invalid database"), explorer.Expect(stores.Intact))
}

// Commit ignores the error of its sync, and so acknowledges a record that is gone. load then skips
// the zeros in its place without counting them, and the next write lands on earlier records.
func TestDiskErrors(t *testing.T) {
	workload := stores.Workload{Open: Open, NoPowerLoss: true, DiskFaults: []sim.Fault{sim.DiskErrors}}
	explorer.Test(t, workload.Run,
		explorer.Expect(stores.Survive), explorer.Expect(stores.Reopens+": invalid database"), explorer.Expect(stores.Intact))
}
