// Package goleveldb adapts github.com/syndtr/goleveldb to the stores workload.
package goleveldb

import (
	"errors"

	"github.com/syndtr/goleveldb/leveldb"
	"github.com/syndtr/goleveldb/leveldb/opt"
	"github.com/syndtr/goleveldb/leveldb/util"

	"github.com/seedsweep/seedsweep/workloads/libraries/internal/stores"
)

var (
	// These thresholds are so low that a few writes flush and compact.
	options = &opt.Options{WriteBuffer: 2 << 10, CompactionL0Trigger: 2}
	synced  = &opt.WriteOptions{Sync: true}
)

type store struct{ db *leveldb.DB }

// Open is a [stores.Opener].
func Open(dir string) (stores.Store, error) {
	db, err := leveldb.OpenFile(dir, options)
	if err != nil {
		return nil, err
	}
	return store{db}, nil
}

func (s store) Put(key, value string) error { return s.db.Put([]byte(key), []byte(value), synced) }

func (s store) Delete(key string) error { return s.db.Delete([]byte(key), synced) }

func (s store) Get(key string) (string, error) {
	value, err := s.db.Get([]byte(key), nil)
	if errors.Is(err, leveldb.ErrNotFound) {
		return "", nil
	}
	return string(value), err
}

func (s store) Compact() error { return s.db.CompactRange(util.Range{}) }

func (s store) Close() error { return s.db.Close() }
