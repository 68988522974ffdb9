package primary_test

import (
	"context"
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/examples/primary"
)

// A machine is a node, and the server that its latest boot started.
type machine struct {
	*sim.Node
	server *primary.Server
}

// boot starts the primary a and its replicas b and c.
func boot(w *sim.World, synchronous bool) (a, b *machine) {
	start := func(name string, replicas ...string) *machine {
		m := &machine{}
		disk := &primary.Disk{Primary: name == "a"} // outside the boot function, so it outlives a crash
		m.Node = w.Node(name, func(ctx context.Context) {
			m.server = primary.NewServer(primary.Config{Disk: disk, Replicas: replicas, Synchronous: synchronous})
			err := m.server.Serve(ctx, ":7000")
			sim.Always(err == nil, "a server runs until it is stopped", err)
		})
		return m
	}
	start("c")
	b = start("b", "c:7000")
	return start("a", "b:7000", "c:7000"), b
}

// TestCrashBeforeAnyTick is a scripted experiment: it steps the world by hand, so it knows that nothing
// was copied between the write and the crash.
func TestCrashBeforeAnyTick(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		a, b := boot(w, false)
		write := func(key int) {
			var err error
			down := a.Do(func() { err = a.server.Put(key, 42) })
			sim.Always(down == nil && err == nil, "the primary acknowledges a write", down, err)
		}
		w.RunUntilIdle()

		write(1)
		w.RunUntilIdle()
		write(2)
		a.Crash()
		w.RunUntilIdle()

		var first, second int
		down := b.Do(func() {
			b.server.Promote()
			first, second = b.server.Get(1), b.server.Get(2)
		})
		sim.Always(down == nil && first == 42, "the write that had time to be copied is there", down, first)
		sim.Always(second == 0, "the write just before the crash is gone", second)
	})
}

// TestAsynchronousFailover finds the same loss unaided, and shrinks it to a write, a crash and a request
// that fails over.
func TestAsynchronousFailover(t *testing.T) {
	explorer.Test(t, func(w *sim.World) { failover(w, false) }, explorer.Expect("acknowledged writes survive"))
}

// TestSynchronousFailover is the correct twin.
func TestSynchronousFailover(t *testing.T) {
	explorer.Test(t, func(w *sim.World) { failover(w, true) })
}

func failover(w *sim.World, synchronous bool) {
	a, b := boot(w, synchronous)
	client := &primary.Client{Primary: "a:7000", Standby: "b:7000"}

	const keys = 4
	var acknowledged [keys]int
	writes := 0
	put := func(key int) {
		// Values only rise, so a write that timed out and happened all the same is no alarm.
		if writes++; client.Put(key, writes) == nil {
			acknowledged[key] = writes
		}
	}
	get := func(key int) error {
		value, err := client.Get(key)
		sim.Always(err != nil || value >= acknowledged[key], "acknowledged writes survive", "key", key, "read", value, "acknowledged", acknowledged[key])
		return err
	}

	// The client takes any silence for the primary's death, so its own links are spared.
	w.Chaos(sim.Crashes.On(a.Node).AtMost(1), sim.Partitions.On(a.Node, b.Node), sim.Drops.On(a.Node, b.Node))
	w.Repeat(100, map[string]func(){
		"put": func() { put(sim.Int("key", 0, keys-1)) },
		"get": func() { _ = get(sim.Int("key", 0, keys-1)) }, // under faults, a read may time out
	})
	w.Calm()

	for key := range keys {
		err := get(key)
		sim.Always(err == nil, "the store answers once the faults are over", err)
	}
	sim.Sometimes(client.Primary == client.Standby && acknowledged != [keys]int{}, "failed over in a run with acknowledged writes")
}
