// Package bbolt adapts go.etcd.io/bbolt to the stores workload.
package bbolt

import (
	"errors"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"github.com/seedsweep/seedsweep/workloads/libraries/internal/stores"
)

var bucket = []byte("values")

type store struct{ *bolt.DB }

// Open is a [stores.Opener], with bbolt's default options.
func Open(dir string) (stores.Store, error) {
	db, err := bolt.Open(filepath.Join(dir, "bolt.db"), 0o644, nil)
	if err != nil {
		return nil, err
	}
	return store{db}, nil
}

// OpenAndSync is like [Open], but then syncs what a killed process may have left in the page cache, which
// bbolt does not.
func OpenAndSync(dir string) (stores.Store, error) {
	s, err := Open(dir)
	if err != nil {
		return nil, err
	}
	if err := s.(store).Sync(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s store) Put(key, value string) error {
	return s.update(func(b *bolt.Bucket) error { return b.Put([]byte(key), []byte(value)) })
}

func (s store) Delete(key string) error {
	return s.update(func(b *bolt.Bucket) error { return b.Delete([]byte(key)) })
}

func (s store) update(change func(*bolt.Bucket) error) error {
	return s.Update(func(tx *bolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists(bucket)
		if err != nil {
			return err
		}
		return change(b)
	})
}

func (s store) Get(key string) (value string, err error) {
	err = s.View(func(tx *bolt.Tx) error {
		if b := tx.Bucket(bucket); b != nil {
			value = string(b.Get([]byte(key)))
		}
		return nil
	})
	return value, err
}
