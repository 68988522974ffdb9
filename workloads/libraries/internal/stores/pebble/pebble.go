// Package pebble adapts github.com/cockroachdb/pebble to the stores workload.
package pebble

import (
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble"
	"github.com/cockroachdb/pebble/vfs"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/stores"
)

// freshLocks spells the lock file's path differently each time. pebble keeps the paths that it has locked
// in a package variable, which a simulated crash cannot clear. The lock on the file is still taken.
type freshLocks struct{ vfs.FS }

var locks int

func (fs freshLocks) Lock(name string) (io.Closer, error) {
	locks++
	dir, file := filepath.Split(name)
	return fs.FS.Lock(dir + strings.Repeat("/", locks) + file)
}

type store struct{ db *pebble.DB }

// Open is a [stores.Opener]. Its thresholds are so low that a few writes flush, compact and rotate the manifest.
func Open(dir string) (stores.Store, error) {
	options := &pebble.Options{
		FS:                    freshLocks{vfs.Default},
		FormatMajorVersion:    pebble.FormatNewest,
		MemTableSize:          8 << 10,
		L0CompactionThreshold: 2,
		MaxManifestFileSize:   256,
		EventListener: &pebble.EventListener{
			FlushEnd:      func(pebble.FlushInfo) { sim.Reachable("flushed a memtable") },
			CompactionEnd: func(pebble.CompactionInfo) { sim.Reachable("compacted tables") },
		},
	}
	db, err := pebble.Open(dir, options.WithFSDefaults())
	if err != nil {
		return nil, err
	}
	return store{db}, nil
}

func (s store) Put(key, value string) error { return s.db.Set([]byte(key), []byte(value), pebble.Sync) }

func (s store) Delete(key string) error { return s.db.Delete([]byte(key), pebble.Sync) }

func (s store) Get(key string) (string, error) {
	value, closer, err := s.db.Get([]byte(key))
	if errors.Is(err, pebble.ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	copied := string(value)
	return copied, closer.Close()
}

func (s store) Compact() error { return s.db.Compact([]byte{0}, []byte{0xff}, false) }

func (s store) Close() error { return s.db.Close() }
