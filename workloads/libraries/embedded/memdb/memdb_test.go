// Package memdb runs Transactions on github.com/hashicorp/go-memdb, which has no disk.
package memdb

import (
	"context"
	"testing"

	"github.com/hashicorp/go-memdb"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/internal/host"
)

func TestTransactions(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		h := host.Start(w, func(string) (*memdb.MemDB, error) {
			id := &memdb.IndexSchema{Name: "id", Unique: true, Indexer: &memdb.StringFieldIndex{Field: "Key"}}
			table := &memdb.TableSchema{Name: "pairs", Indexes: map[string]*memdb.IndexSchema{"id": id}}
			return memdb.NewMemDB(&memdb.DBSchema{Tables: map[string]*memdb.TableSchema{"pairs": table}})
		})
		w.Chaos(sim.Stalls)
		workloads.Transactions(w, workloads.StrictSerializable, h.Store(func(db *memdb.MemDB, body host.Body) error {
			tx := db.Txn(true)
			defer tx.Abort()
			err := body(kv{tx})
			if err == nil {
				tx.Commit()
			}
			return err
		}))
	})
}

type pair struct{ Key, Value string }

type kv struct{ tx *memdb.Txn }

func (k kv) Get(_ context.Context, key string) (string, error) {
	found, err := k.tx.First("pairs", "id", key)
	p, _ := found.(pair)
	return p.Value, err
}

func (k kv) Put(_ context.Context, key, value string) error {
	return k.tx.Insert("pairs", pair{key, value})
}
