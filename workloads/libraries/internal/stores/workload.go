package stores

import (
	"errors"
	"fmt"
	"os"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/internal/host"
)

// A Workload puts a store on a node that is killed and loses power.
//
// Its options each let in one hazard, or keep one out. A failure that comes and goes with a single
// option is explained by it, and with the hazard kept out the rest of the store is still tested.
type Workload struct {
	Open Opener
	// Disk is the rules for a power loss.
	Disk sim.Disk
	// FaultyCreation lets faults strike while the store is first created. Otherwise they begin after that.
	FaultyCreation bool
	// UnsyncedCreation leaves it to the library to make the new store durable.
	UnsyncedCreation bool
	// Compact adds a chore that compacts the store, which must be a Compactor.
	Compact bool
	// NoPowerLoss leaves out Crashes, and NoKills leaves out Kills.
	NoPowerLoss, NoKills bool
	// DiskFaults are families to turn on besides Crashes and Kills.
	DiskFaults []sim.Fault
}

func (wl Workload) faults() (faults []sim.Fault) {
	if !wl.NoKills {
		faults = append(faults, host.Often(sim.Kills))
	}
	if !wl.NoPowerLoss {
		faults = append(faults, host.Often(sim.Crashes))
	}
	for _, family := range wl.DiskFaults {
		faults = append(faults, host.Often(family))
	}
	return faults
}

// Run is the function to give to explorer.Test.
func (wl Workload) Run(w *sim.World) {
	w.SetDisk(wl.Disk)
	h := wl.start(w)
	chores := map[string]func(){"reopen": func() {
		h.Reopen(func(s Store) error { return wl.must("the store closes", s.Close()) })
	}}
	if wl.Compact {
		chores["compact"] = func() {
			_ = h.Do(func(s Store) error { return wl.must("a compaction succeeds", s.(Compactor).Compact()) }) // the node may be down
		}
	}
	workloads.Register(w, h.KV(wl.adapt), workloads.Regular(), workloads.Deletes(), workloads.Chores(chores),
		workloads.Clients(2), workloads.Operations(80))
}

func (wl Workload) start(w *sim.World) *host.Host[Store] {
	if wl.FaultyCreation {
		w.Chaos(wl.faults()...)
		return host.Boot(w, wl.open)
	}
	h := host.Boot(w, wl.open)
	h.Await(func() {
		if !wl.UnsyncedCreation {
			host.Sync()
		}
	})
	w.Chaos(wl.faults()...)
	return h
}

func (wl Workload) adapt(s Store) host.Bytes {
	return host.Bytes{
		Load: func(key []byte) ([]byte, error) {
			value, err := s.Get(string(key))
			return []byte(value), wl.must("a read succeeds", err)
		},
		Store: func(key, value []byte) error {
			if len(value) == 0 {
				return wl.must("a deletion succeeds", s.Delete(string(key)))
			}
			return wl.must("a write succeeds", s.Put(string(key), string(value)))
		},
	}
}

func (wl Workload) open(dir string) (Store, error) {
	s, err := wl.tryOpen(dir)
	return s, wl.must(host.Opens, err)
}

// tryOpen takes a panic, there or in the first read, for one more way not to open.
func (wl Workload) tryOpen(dir string) (s Store, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	if s, err = wl.Open(dir); err == nil {
		_, err = s.Get("any")
	}
	return s, err
}

// must returns only if there is no error. Where the disk may fail it panics, which the simulation excuses only in a
// process that has met a disk fault. Libraries do not always say that one was the cause.
func (wl Workload) must(name string, err error) error {
	if err != nil && len(wl.DiskFaults) > 0 {
		panic(name + ": " + err.Error())
	}
	host.Check(name, err)
	return err
}

// SyncDirectory makes the names in a directory durable.
func SyncDirectory(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
