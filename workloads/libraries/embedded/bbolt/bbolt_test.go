// Package bbolt runs Transactions and Register on go.etcd.io/bbolt.
package bbolt

import (
	"bytes"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/internal/host"
)

var bucket = []byte("values")

func TestTransactions(t *testing.T) { explorer.Test(t, transactions(bolt.Options{}, sim.Crashes)) }

// This is how etcd and containerd open their files.
func TestNoFreelistSync(t *testing.T) {
	explorer.Test(t, transactions(bolt.Options{NoFreelistSync: true}, sim.Crashes))
}

func TestDiskFull(t *testing.T) {
	explorer.Test(t, transactions(bolt.Options{NoFreelistSync: true}, sim.DiskFull))
}

// Reads have transactions of their own here, which run beside a commit.
func TestReaders(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		h := start(w, bolt.Options{}, sim.Crashes)
		workloads.Register(w, h.KV(func(db *bolt.DB) host.Bytes {
			return host.Bytes{
				Load: func(key []byte) (value []byte, _ error) {
					err := db.View(func(tx *bolt.Tx) (err error) {
						value, err = adapt(tx).Load(key)
						return err
					})
					return value, err
				},
				Store: func(key, value []byte) error {
					return db.Update(func(tx *bolt.Tx) error { return adapt(tx).Store(key, value) })
				},
			}
		}))
	})
}

func transactions(options bolt.Options, family sim.Fault) func(*sim.World) {
	return func(w *sim.World) {
		workloads.Transactions(w, workloads.StrictSerializable, start(w, options, family).Store(func(db *bolt.DB, body host.Body) error {
			return db.Update(func(tx *bolt.Tx) error { return body(adapt(tx)) })
		}))
	}
}

func start(w *sim.World, options bolt.Options, family sim.Fault) *host.Host[*bolt.DB] {
	h := host.Start(w, func(dir string) (*bolt.DB, error) { return bolt.Open(dir+"/bolt.db", 0o644, &options) })
	err := h.Do(func(db *bolt.DB) error {
		return db.Update(func(tx *bolt.Tx) error {
			_, err := tx.CreateBucket(bucket)
			return err
		})
	})
	sim.Always(err == nil, "the bucket is created", err)
	w.Chaos(host.Often(family))
	return h
}

func adapt(tx *bolt.Tx) host.Bytes {
	b := tx.Bucket(bucket)
	return host.Bytes{Load: func(key []byte) ([]byte, error) { return bytes.Clone(b.Get(key)), nil }, Store: b.Put}
}
