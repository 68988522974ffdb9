//go:build linux

// Package nats runs clusters of three nats-server commands with JetStream.
package nats

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

const (
	// analysed is the version of Jepsen's analysis.
	analysed   = "v2.12.1"
	current    = "v2.15.3"
	syncAlways = "sync_interval: always"
)

// A lost message shows as a record that is missing, or as another in its place.
var lost = explorer.Expect("record")

func TestKills(t *testing.T) {
	explorer.Test(t, stream(analysed, "", sim.Kills), explorer.Seeds(5))
}

// By default a server syncs every two minutes, and acknowledges at once.
func TestPowerLoss(t *testing.T) {
	explorer.Test(t, stream(analysed, "", sim.Crashes), explorer.Seeds(10), lost)
}

func TestSyncAlways(t *testing.T) {
	explorer.Test(t, stream(analysed, syncAlways, sim.Crashes), explorer.Seeds(5))
}

func TestCurrent(t *testing.T) {
	explorer.Test(t, stream(current, syncAlways), explorer.Seeds(5))
}

// A new leader tells the others which streams there are, before it has applied its own log.
func TestLostStream(t *testing.T) {
	explorer.Test(t, stream("v2.10.22", "", sim.Kills), explorer.Seeds(5), explorer.Expect(workloads.Recovers))
}

// The next release keeps its streams. But a server that loses a race as it starts never sends a Raft message.
func TestMuteServers(t *testing.T) {
	explorer.Test(t, stream("v2.10.23", "", sim.Kills), explorer.Seeds(5), explorer.Expect(created))
}

// Only one server ever loses power.
func TestOnePowerLoss(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		servers := start(w, analysed, "", createStream)
		w.Chaos(sim.Crashes.On(servers[0]).Every(2*time.Second).For(100*time.Millisecond), sim.Partitions.On(servers...).Every(time.Second))
		workloads.Log(w, connector(newLog))
	}, explorer.Seeds(5), lost)
}

// Only one server's disk ever damages a file.
func TestCorruption(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		servers := start(w, analysed, syncAlways, createStream)
		w.Chaos(sim.Corruption.On(servers[0]).Every(200*time.Millisecond), sim.Kills.Every(time.Second))
		workloads.Log(w, connector(newLog), workloads.Operations(60))
	}, explorer.Seeds(5), lost)
}

// NATS documents that any replica may answer a read of a bucket, even one that lags.
func TestKeyValue(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		start(w, analysed, syncAlways, createBucket)
		w.Chaos(sim.Partitions)
		workloads.Register(w, connector(func(js jetstream.JetStream) workloads.KV { return &bucket{js: js} }))
	}, explorer.Seeds(5), explorer.Expect(workloads.Linearizable))
}

func stream(version, setting string, faults ...sim.Fault) func(*sim.World) {
	return func(w *sim.World) {
		start(w, version, setting, createStream)
		w.Chaos(faults...)
		workloads.Log(w, connector(newLog), workloads.Operations(60))
	}
}
