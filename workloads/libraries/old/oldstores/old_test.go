// Package oldstores_test runs the stores and raft workloads on old versions of their libraries,
// whose bugs upstream has fixed.
package oldstores_test

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/internal/host"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/stores"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/stores/buntdb"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/stores/goleveldb"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/systems/raft"
)

// syndtr/goleveldb#335: CURRENT moves before the new manifest is synced.
func TestGoleveldb(t *testing.T) {
	workload := stores.Workload{Open: goleveldb.OpenSyncingNames, Compact: true}
	explorer.Test(t, workload.Run, explorer.Seeds(20), explorer.Expect(host.Opens+": leveldb: manifest corrupted (field 'comparer'): missing"))
}

// tidwall/buntdb#71: a file that ends within a record does not load. The last two failures are in every version.
func TestBuntdb(t *testing.T) {
	workload := stores.Workload{Open: buntdb.Open}
	explorer.Test(t, workload.Run, explorer.Seeds(1),
		explorer.Expect("EOF"), explorer.Expect(host.Opens+": invalid database"), explorer.Expect(workloads.NothingFromNowhere))
}

// hashicorp/raft#581: the leader takes writes again before its successor has been elected.
func TestRaft(t *testing.T) {
	workload := raft.Workload{Operations: 20, NoFaults: true, Transfers: true, Bursts: true}
	explorer.Test(t, workload.Run, explorer.Seeds(1), explorer.Expect(raft.TargetLeads))
}
