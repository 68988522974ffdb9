package replication_test

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/examples/replication"
)

const converged = "servers with the same log have the same data"

// Runs are short, so faults come often.
const often = 300 * time.Millisecond

var faults = []sim.Fault{sim.Partitions.Every(often), sim.Drops, sim.Crashes.Every(often), sim.Kills, sim.Pauses, sim.ClockSkew}

func TestShipping(t *testing.T) { explorer.Test(t, sweep(replication.Shipping, 0), explorer.Seeds(30)) }
func TestInSync(t *testing.T)   { explorer.Test(t, sweep(replication.InSync, 0), explorer.Seeds(30)) }
func TestRaft(t *testing.T)     { explorer.Test(t, sweep(replication.Raft, 0), explorer.Seeds(30)) }

// Async keeps its writes only while the leader stays the same. After a failover, its servers need only converge.
func TestAsync(t *testing.T) { explorer.Test(t, converges(0), explorer.Seeds(30)) }

func TestAsyncWithOneLeader(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		c := boot(w, replication.Async, 0)
		w.Chaos(sim.Partitions.Every(often), sim.Drops, sim.Pauses, sim.ClockSkew)
		c.register(w, nil)
	}, explorer.Seeds(30))
}

func sweep(protocol replication.Protocol, bug replication.Bug) func(*sim.World) {
	return func(w *sim.World) {
		c := boot(w, protocol, bug)
		first := status(c.nodes[0]).Generation
		w.Chaos(faults...)
		supervisor := sim.Go("supervisor", c.supervise)
		c.register(w, map[string]func(){"failover": func() { c.failover(w) }})
		c.done.Store(true)
		sim.Always(supervisor.Join() == nil, "the supervisor ends")
		c.compare(first)
	}
}

func converges(bug replication.Bug) func(*sim.World) {
	return func(w *sim.World) {
		c := boot(w, replication.Async, bug)
		first, client, writes := status(c.nodes[0]).Generation, c.client(2*tick, c.nodes...), 0
		w.Chaos(faults...)
		w.Repeat(24, map[string]func(){
			"put": func() {
				writes++
				_ = client.Put(strconv.Itoa(writes%3), writes) // acknowledged or not, it may be lost
			},
			"failover": func() { c.failover(w) },
		})
		w.Calm()
		c.compare(first)
	}
}

// failover tries to replace the leader. Raft takes no orders, so its leader is cut off for an election's time.
func (c *cluster) failover(w *sim.World) {
	if c.Protocol != replication.Raft {
		sim.Sometimes(c.controller.Failover() == nil, "a failover succeeds")
	} else if leader := c.leader(c.nodes...); leader != nil {
		w.HealAll()
		for _, other := range c.others(leader) {
			w.Partition(leader, other)
			w.Partition(other, leader)
		}
		time.Sleep(6 * tick)
	}
}

// supervise fails over whenever no leader answers, until the workload is done.
func (c *cluster) supervise() {
	for ; c.Protocol != replication.Raft && !c.done.Load(); time.Sleep(4 * tick) {
		if c.leader(c.nodes...) == nil {
			_ = c.controller.Failover() // it is tried again
		}
	}
}

// compare waits for the servers to catch up, and checks that they agree.
func (c *cluster) compare(firstGeneration int) {
	c.converge()
	a := status(c.nodes[0])
	sim.Sometimes(a.Generation > firstGeneration, "the leader changes")
	for _, n := range c.nodes[1:] {
		s := status(n)
		sim.Always(s.Last != a.Last || s.Commit != a.Commit || maps.Equal(s.Data, a.Data), converged, "a", a.Data, n.Name(), s.Data)
		sim.Sometimes(s.Copies > 0, "a follower needs a full copy")
		sim.Sometimes(s.Stale > 0, "a stale message is refused")
	}
}

func (c *cluster) register(w *sim.World, chores map[string]func()) {
	var clients []workloads.KV
	for i := range c.nodes {
		clients = append(clients, kv{c.client(2*tick, slices.Concat(c.nodes[i:], c.nodes[:i])...), c.Protocol})
	}
	workloads.Register(w, func(i int) workloads.KV { return clients[i] },
		workloads.Chores(chores), workloads.Clients(len(clients)), workloads.Keys(2), workloads.Operations(30), workloads.Recovery(patience))
}

// A kv tries the servers in an order of its own, so that a deposed leader still gets requests.
type kv struct {
	*replication.Client
	protocol replication.Protocol
}

func (k kv) Put(_ context.Context, key, value string) error {
	number, err := strconv.Atoi(value)
	sim.Always(err == nil, "the workload's values are numbers", err)
	return k.Client.Put(key, number)
}

// Get writes first, except under Raft. Nothing else shows that a server has not been deposed.
func (k kv) Get(_ context.Context, key string) (string, error) {
	servers := k.Servers
	if k.protocol != replication.Raft {
		if err := k.Client.Put("barrier", 0); err != nil {
			return "", err
		}
		servers = []string{k.Current()}
	}
	reader := replication.Client{Name: k.Name, Servers: servers, Timeout: tick}
	number, err := reader.Get(key)
	if number == 0 {
		return "", err
	}
	return strconv.Itoa(number), err
}
