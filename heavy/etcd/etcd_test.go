package etcd

import (
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/history"
	"github.com/seedsweep/seedsweep/sim"
)

var keys = []string{"x", "y", "z"}

// TestChaos has etcd's default settings, under every default fault.
func TestChaos(t *testing.T) {
	explorer.Test(t, func(w *sim.World) { exercise(w, defaults) }, explorer.Seeds(5))
}

// TestSnapshots is the same with a snapshot every ten entries.
func TestSnapshots(t *testing.T) {
	explorer.Test(t, func(w *sim.World) { exercise(w, snapshotOften) }, explorer.Seeds(5))
}

// TestSerializableReads shows that the check can fail: etcd documents that these reads may be stale.
func TestSerializableReads(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		exercise(w, defaults, clientv3.WithSerializable())
	}, explorer.Seeds(20), explorer.Expect(history.Linearizable))
}

// exercise reads and writes under faults, and then checks that the cluster recovers and was linearizable.
func exercise(w *sim.World, tune func(*embed.Config), reads ...clientv3.OpOption) {
	bootCluster(w, tune)
	c := bootClients(w)
	c.awaitService(keys[0])

	var pending sync.WaitGroup
	// start does not wait for the call, so that calls overlap.
	start := func(call func(member, key string)) {
		member := memberNames[sim.Int("member", 0, len(memberNames)-1)]
		key := keys[sim.Int("key", 0, len(keys)-1)]
		pending.Go(func() { call(member, key) })
	}
	w.Chaos()
	w.Repeat(150, map[string]func(){
		"put": func() {
			start(func(member, key string) {
				err := c.put(member, key)
				sim.Sometimes(err == nil, "a write was acknowledged")
				sim.Sometimes(err != nil, "a write was left in doubt")
			})
		},
		"get": func() {
			start(func(member, key string) { sim.Sometimes(c.get(member, key, reads...) == nil, "a read was answered") })
		},
		// An election takes seconds, and a run should see some.
		"rest": func() { time.Sleep(250 * time.Millisecond) },
	})
	w.Calm()

	pending.Wait()
	c.awaitService(keys...)
	err := eventually(time.Minute, func() error { return c.put(memberNames[0], keys[0]) })
	sim.Always(err == nil, "a write commits once the faults are over", err)
	c.history.Assert()
}
