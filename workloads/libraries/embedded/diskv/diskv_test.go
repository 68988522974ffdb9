// Package diskv runs Register on github.com/peterbourgon/diskv, with atomic writes.
package diskv

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/peterbourgon/diskv/v3"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/internal/host"
)

func TestWithoutCache(t *testing.T) { explorer.Test(t, register(0)) }

func TestCache(t *testing.T) {
	explorer.Test(t, register(1<<30), explorer.Expect(workloads.Linearizable))
}

// This cache has room for any one value. On v3.0.0 it finds peterbourgon/diskv#40.
func TestSmallCache(t *testing.T) {
	explorer.Test(t, register(12<<10), explorer.Expect(workloads.Linearizable))
}

func register(cacheSize uint64) func(*sim.World) {
	return func(w *sim.World) {
		h := host.Start(w, func(dir string) (*diskv.Diskv, error) {
			return diskv.New(diskv.Options{BasePath: dir + "/values", TempDir: dir + "/temp", CacheSizeMax: cacheSize}), nil
		})
		w.Chaos(sim.Kills, sim.Stalls)
		workloads.Register(w, h.KV(adapt))
	}
}

func adapt(d *diskv.Diskv) host.Bytes {
	return host.Bytes{
		Load: func(key []byte) ([]byte, error) {
			value, err := d.Read(string(key))
			if errors.Is(err, fs.ErrNotExist) {
				return nil, nil
			}
			return value, err
		},
		Store: func(key, value []byte) error { return d.Write(string(key), value) },
	}
}
