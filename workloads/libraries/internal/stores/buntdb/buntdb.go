// Package buntdb adapts github.com/tidwall/buntdb to the stores workload.
package buntdb

import (
	"errors"
	"path/filepath"

	"github.com/tidwall/buntdb"

	"github.com/seedsweep/seedsweep/workloads/libraries/internal/stores"
)

type store struct{ *buntdb.DB }

// Open is a [stores.Opener]. The store syncs every write, and compacts only when it is told to.
func Open(dir string) (stores.Store, error) {
	db, err := buntdb.Open(filepath.Join(dir, "bunt.db"))
	if err != nil {
		return nil, err
	}
	if err := db.SetConfig(buntdb.Config{SyncPolicy: buntdb.Always, AutoShrinkDisabled: true}); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return store{db}, nil
}

func (s store) Put(key, value string) error {
	return s.Update(func(tx *buntdb.Tx) error {
		_, _, err := tx.Set(key, value, nil)
		return err
	})
}

// Delete sets the key first, because deleting an absent key writes nothing and so promises nothing.
func (s store) Delete(key string) error {
	return s.Update(func(tx *buntdb.Tx) error {
		if _, _, err := tx.Set(key, "", nil); err != nil {
			return err
		}
		_, err := tx.Delete(key)
		return err
	})
}

func (s store) Get(key string) (value string, err error) {
	err = s.View(func(tx *buntdb.Tx) error {
		value, err = tx.Get(key)
		return err
	})
	if errors.Is(err, buntdb.ErrNotFound) {
		return "", nil
	}
	return value, err
}

func (s store) Compact() error { return s.Shrink() }
