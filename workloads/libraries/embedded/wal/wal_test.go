// Package wal runs Log on github.com/tidwall/wal.
package wal

import (
	"context"
	"sync"
	"testing"

	"github.com/tidwall/wal"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/internal/host"
)

// Segments are small, so that readers evict each other's from the cache.
func TestReaders(t *testing.T) {
	explorer.Test(t, run(wal.Options{SegmentSize: 16 << 10}), explorer.Expect("out of range"))
}

func TestKills(t *testing.T) {
	explorer.Test(t, run(*wal.DefaultOptions, host.Often(sim.Kills)), explorer.Expect(host.Opens+": log corrupt"))
}

func TestDiskFull(t *testing.T) {
	explorer.Test(t, run(*wal.DefaultOptions, host.Often(sim.DiskFull)), explorer.Expect(workloads.OneRecordAtAnOffset))
}

func run(options wal.Options, faults ...sim.Fault) func(*sim.World) {
	return func(w *sim.World) {
		h := host.Start(w, func(dir string) (*store, error) {
			log, err := wal.Open(dir, &options)
			return &store{Log: log}, err
		})
		if len(faults) > 0 {
			w.Chaos(faults...)
		}
		workloads.Log(w, func(int) workloads.LogClient { return client{h} }, workloads.Operations(60))
	}
}

type store struct {
	*wal.Log
	// appending is needed since the caller picks each index.
	appending sync.Mutex
}

type client struct{ *host.Host[*store] }

func (c client) Append(_ context.Context, value string) (offset int64, _ error) {
	err := c.Do(func(s *store) error {
		s.appending.Lock()
		defer s.appending.Unlock()
		last, err := s.LastIndex()
		if err != nil {
			return err
		}
		offset = int64(last) + 1
		return s.Write(last+1, host.Pad(value))
	})
	return offset, err
}

func (c client) Read(_ context.Context, from int64) (records []workloads.Record, _ error) {
	err := c.Do(func(s *store) error {
		last, err := s.LastIndex()
		for offset := max(from, 1); err == nil && offset <= int64(last); offset++ {
			var data []byte
			data, err = s.Log.Read(uint64(offset))
			records = append(records, workloads.Record{Offset: offset, Value: host.Trim(data)})
		}
		return err
	})
	return records, err
}
