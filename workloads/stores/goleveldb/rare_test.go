//go:build seedsweep

// Plain go test leaves this file out: it requires each expected failure to occur, and these are rare.

package goleveldb

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/stores"
)

// When SetMeta fails, newManifest removes a manifest that CURRENT may already name. The next Open copies
// that CURRENT over CURRENT.bak, the only good one, or reuses the manifest's number.
func TestDiskErrors(t *testing.T) {
	workload := stores.Workload{Open: OpenSyncingNames, Compact: true, DiskFaults: []sim.Fault{sim.DiskErrors}}
	explorer.Test(t, workload.Run,
		explorer.Expect(stores.Reopens+": leveldb/storage: corrupted or incomplete CURRENT file"),
		explorer.Expect(stores.Reopens+": database entry point either missing or corrupted"),
		explorer.Expect(stores.Reopens+": leveldb: manifest corrupted (field 'comparer'): missing"))
}
