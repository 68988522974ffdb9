// Package oldstores_test runs the stores workload on old versions of its libraries, whose bugs upstream has fixed.
package oldstores_test

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/workloads/stores"
	"github.com/seedsweep/seedsweep/workloads/stores/buntdb"
	"github.com/seedsweep/seedsweep/workloads/stores/goleveldb"
)

// syndtr/goleveldb#335: CURRENT moves before the new manifest is synced.
func TestGoleveldb(t *testing.T) {
	workload := stores.Workload{Open: goleveldb.OpenSyncingNames, Compact: true}
	explorer.Test(t, workload.Run, explorer.Seeds(20), explorer.Expect(stores.Reopens+": leveldb: manifest corrupted (field 'comparer'): missing"))
}

// tidwall/buntdb#71: a file that ends within a record does not load. The last two failures are in every version.
func TestBuntdb(t *testing.T) {
	workload := stores.Workload{Open: buntdb.Open}
	explorer.Test(t, workload.Run, explorer.Seeds(300),
		explorer.Expect("EOF"), explorer.Expect(stores.Reopens+": invalid database"), explorer.Expect(stores.Intact))
}
