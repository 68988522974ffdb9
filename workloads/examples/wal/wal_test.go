package wal_test

import (
	"context"
	"strings"
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/examples/wal"
)

var losesRecords = explorer.Expect(workloads.ElementsSurvive)

func TestCorrect(t *testing.T) { explorer.Test(t, appends(wal.None)) }

func TestCorrectOnAFailingDisk(t *testing.T) {
	explorer.Test(t, appends(wal.None, sim.DiskErrors, sim.DiskFull))
}

func TestNoSync(t *testing.T) { explorer.Test(t, appends(wal.NoSync), losesRecords) }

func TestNoDirectorySync(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.SetDisk(sim.StrictDisk)
		appends(wal.NoDirectorySync)(w)
	}, losesRecords)
}

func TestKeepTornTail(t *testing.T) { explorer.Test(t, appends(wal.KeepTornTail), losesRecords) }

func appends(mistake wal.Mistake, faults ...sim.Fault) func(*sim.World) {
	return func(w *sim.World) {
		s := new(store)
		s.node = w.Node("store", func(context.Context) {
			var err error
			s.log, err = wal.Open("/log", mistake)
			stopOn(err)
		})
		w.Chaos(append(faults, sim.Crashes, sim.Kills)...)
		workloads.Set(w, func(int) workloads.SetClient { return s }, workloads.Clients(1))
	}
}

// A store is a node, and the log that its latest boot opened.
type store struct {
	node *sim.Node
	log  *wal.Log
}

var padding = strings.Repeat(".", 700)

func (s *store) Add(_ context.Context, element string) error {
	return s.node.Do(func() { stopOn(s.log.Append(element + padding)) })
}

func (s *store) Read(context.Context) (elements []string, _ error) {
	err := s.node.Do(func() {
		for _, record := range s.log.Records {
			elements = append(elements, strings.TrimSuffix(record, padding))
		}
	})
	return elements, err
}

// stopOn ends the node, which is no failure if its disk has just failed.
func stopOn(err error) {
	if err != nil {
		panic(err)
	}
}
