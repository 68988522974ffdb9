// Package pogreb runs Register on github.com/akrylysov/pogreb, with a sync after each write.
package pogreb

import (
	"io"
	"log"
	"testing"

	"github.com/akrylysov/pogreb"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/internal/host"
)

func TestKills(t *testing.T) {
	explorer.Test(t, register(false, sim.Kills), explorer.Expect(workloads.Linearizable))
}

func TestCloseThenPowerLoss(t *testing.T) {
	explorer.Test(t, register(true, sim.Crashes), explorer.Expect(host.Opens), explorer.Expect(workloads.Linearizable))
}

func TestDiskFull(t *testing.T) {
	explorer.Test(t, register(true, sim.DiskFull), explorer.Expect(workloads.Linearizable))
}

func register(reopen bool, family sim.Fault) func(*sim.World) {
	return func(w *sim.World) {
		pogreb.SetLogger(log.New(io.Discard, "", 0))
		h := host.Start(w, func(dir string) (*pogreb.DB, error) {
			return pogreb.Open(dir, &pogreb.Options{BackgroundSyncInterval: -1})
		})
		w.Chaos(host.Often(family))
		chores := map[string]func(){}
		if reopen {
			chores["reopen"] = func() { h.Reopen((*pogreb.DB).Close) }
		}
		workloads.Register(w, h.KV(func(db *pogreb.DB) host.Bytes { return host.Bytes{Load: db.Get, Store: db.Put} }), workloads.Chores(chores))
	}
}
