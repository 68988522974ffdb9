package replication_test

import (
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/history"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/examples/replication"
)

const converged = "servers with the same log have the same data"

var keys = []string{"x", "y", "z"}

func TestAsync(t *testing.T)    { explorer.Test(t, sweep(replication.Async, 0), explorer.Seeds(50)) }
func TestShipping(t *testing.T) { explorer.Test(t, sweep(replication.Shipping, 0), explorer.Seeds(50)) }
func TestInSync(t *testing.T)   { explorer.Test(t, sweep(replication.InSync, 0), explorer.Seeds(50)) }
func TestRaft(t *testing.T)     { explorer.Test(t, sweep(replication.Raft, 0), explorer.Seeds(50)) }

// An observer records what a cluster's clients see.
type observer struct {
	*cluster
	history *history.Recorder[int, history.KeyValueOp[string, int], int]
	// written has the key of each value, for no two writes have the same one.
	written map[int]string
	// mu guards written, which two clients use at once.
	mu sync.Mutex
}

func observe(c *cluster) *observer {
	return &observer{cluster: c, history: history.New(history.KeyValue[string, int]()), written: map[int]string{}}
}

func (o *observer) newValue(key string) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	value := len(o.written) + 1
	o.written[value] = key
	return value
}

func (o *observer) keyOf(value int) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.written[value]
}

// put tells whether the write was acknowledged.
func (o *observer) put(client *replication.Client, key string) bool {
	value := o.newValue(key)
	call := o.history.Begin(client.Name, history.Put(key, value))
	err := client.Put(key, value)
	if err == nil {
		call.Return(0)
	}
	return err == nil
}

// get tells whether it had an answer. It leaves the read out of the history unless that must be fresh.
func (o *observer) get(client *replication.Client, key string, fresh bool) bool {
	call := o.history.Begin(client.Name, history.Get[int](key))
	value, err := client.Get(key)
	sim.Always(value == 0 || o.keyOf(value) == key, "a read returns what was written", "key", key, "value", value)
	if err == nil && fresh {
		call.Return(value)
	} else {
		call.Discard()
	}
	return err == nil
}

// act runs one client's actions.
func (o *observer) act(w *sim.World, client *replication.Client) {
	key := func() string { return keys[sim.Int("key", 0, len(keys)-1)] }
	actions := map[string]func(){
		"put": func() { sim.Sometimes(!o.put(client, key()), "a write may or may not have happened") },
		"get": func() {
			// From each server, since a deposed leader is one that the client would have left.
			key := key()
			for _, server := range o.Servers {
				reader := &replication.Client{Name: client.Name, Servers: []string{server}, Timeout: tick}
				o.get(reader, key, o.Protocol == replication.Raft)
			}
		},
		"failover": func() { o.failover(w) },
	}
	w.Repeat(12, actions)
}

// failover tries to replace the leader. Raft takes no orders, so its leader is cut off for an election's time.
func (o *observer) failover(w *sim.World) {
	if o.Protocol != replication.Raft {
		sim.Sometimes(o.controller.Failover() == nil, "a failover succeeds")
	} else if leader := o.leader(o.nodes...); leader != nil {
		w.HealAll()
		w.Isolate(leader)
		time.Sleep(6 * tick)
	}
}

// sweep asserts what the protocol promises, and no more. Only Raft's reads are fresh under faults. For the
// others the history has the writes and the last reads, and so shows whether a write was lost.
func sweep(protocol replication.Protocol, bug replication.Bug) func(*sim.World) {
	return func(w *sim.World) {
		o := observe(boot(w, protocol, bug))
		first := status(o.nodes[0]).Generation
		ann, bob := o.client(2*tick, o.nodes...), o.client(2*tick, o.nodes...)

		// Runs are short, so faults come often.
		const often = 300 * time.Millisecond
		w.Chaos(sim.Partitions.Every(often), sim.Drops, sim.Crashes.Every(often), sim.Kills, sim.Pauses, sim.ClockSkew)
		other := sim.Go("other", func() { o.act(w, bob) })
		o.act(w, ann)
		sim.Always(other.Join() == nil, "a client runs to its end")
		w.Calm()

		o.converge()
		for _, key := range keys {
			eventually("the store answers once the faults are over", func() bool { return o.get(ann, key, true) })
		}
		a := status(o.nodes[0])
		sim.Sometimes(a.Generation > first, "the leader changes")
		if protocol != replication.Async || a.Generation == first {
			o.history.Assert()
		}
		for _, n := range o.nodes[1:] {
			s := status(n)
			sim.Always(s.Last != a.Last || s.Commit != a.Commit || maps.Equal(s.Data, a.Data), converged, "a", a.Data, n.Name(), s.Data)
			sim.Sometimes(s.Copies > 0, "a follower needs a full copy")
			sim.Sometimes(s.Stale > 0, "a stale message is refused")
		}
	}
}
