// Package badger runs Transactions on github.com/dgraph-io/badger.
package badger

import (
	"errors"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/internal/host"
)

func TestTransactions(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		h := start(w, true)
		w.Chaos(sim.Kills, sim.Crashes, sim.Stalls)
		workloads.Transactions(w, workloads.StrictSerializable, h.Store(transact))
	}, explorer.Seeds(10))
}

// By default badger does not sync, so it may lose commits. What it keeps must still be whole.
func TestUnsynced(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		h := start(w, false)
		w.Chaos(sim.Crashes)
		workloads.Transactions(w, workloads.ReadCommitted, h.Store(transact))
	}, explorer.Seeds(30), explorer.Expect(workloads.NothingFromNowhere))
}

func TestValueLogGC(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		h := start(w, true)
		w.Chaos(sim.Kills, sim.Stalls)
		chores := workloads.Chores(map[string]func(){
			"reopen": func() { h.Reopen((*badger.DB).Close) },
			"collect": func() {
				sim.Sometimes(h.Do(func(db *badger.DB) error { return db.RunValueLogGC(0.1) }) == nil, "a value log is rewritten")
			},
		})
		workloads.Transactions(w, workloads.StrictSerializable, h.Store(transact), chores)
	}, explorer.Seeds(10))
}

// start uses sizes so small that a run fills value logs, and flushes and compacts tables.
func start(w *sim.World, sync bool) *host.Host[*badger.DB] {
	return host.Start(w, func(dir string) (*badger.DB, error) {
		options := badger.DefaultOptions(dir).WithSyncWrites(sync).WithLogger(nil).WithMetricsEnabled(false).
			WithMemTableSize(64 << 10).WithValueThreshold(1 << 10).WithValueLogFileSize(1 << 20).WithValueLogMaxEntries(20).
			WithBaseTableSize(64 << 10).WithNumLevelZeroTables(2).WithBlockCacheSize(1 << 20).WithNumCompactors(2)
		for {
			// An empty log file fails one Open (dgraph-io/badger#2207), with an error that has no type.
			if db, err := badger.Open(options); err == nil || !strings.HasSuffix(err.Error(), "Create a new file") {
				return db, err
			}
		}
	})
}

func transact(db *badger.DB, body host.Body) error {
	err := db.Update(func(tx *badger.Txn) error {
		return body(host.Bytes{Store: tx.Set, Load: func(key []byte) ([]byte, error) {
			item, err := tx.Get(key)
			if errors.Is(err, badger.ErrKeyNotFound) {
				return nil, nil
			} else if err != nil {
				return nil, err
			}
			return item.ValueCopy(nil)
		}})
	})
	if errors.Is(err, badger.ErrConflict) {
		return errors.Join(workloads.ErrRejected, err)
	}
	return err
}
