package goleveldb

import (
	"errors"

	"github.com/syndtr/goleveldb/leveldb"
	"github.com/syndtr/goleveldb/leveldb/storage"

	"github.com/seedsweep/seedsweep/workloads/libraries/internal/stores"
)

// OpenSyncingNames is like [Open], but syncs the directory after each file is created, which goleveldb does not.
func OpenSyncingNames(dir string) (stores.Store, error) {
	files, err := storage.OpenFile(dir, false)
	if err != nil {
		return nil, err
	}
	db, err := leveldb.Open(syncedNames{files, dir}, options)
	if err != nil {
		return nil, errors.Join(err, files.Close())
	}
	return storeWithFiles{store{db}, files}, nil
}

type syncedNames struct {
	storage.Storage
	dir string
}

func (s syncedNames) Create(fd storage.FileDesc) (storage.Writer, error) {
	w, err := s.Storage.Create(fd)
	if err != nil {
		return nil, err
	}
	if err := stores.SyncDirectory(s.dir); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// A storeWithFiles closes the storage, which leveldb.Open leaves to its caller.
type storeWithFiles struct {
	store
	files storage.Storage
}

func (s storeWithFiles) Close() error { return errors.Join(s.store.Close(), s.files.Close()) }
