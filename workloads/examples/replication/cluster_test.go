package replication_test

import (
	"context"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/examples/replication"
)

const (
	tick = replication.Tick
	// patience is how long a cluster without faults may take to do anything.
	patience = 10 * time.Second
)

// A cluster is the servers a, b and c. Its controller is on the workload's node, which never crashes.
type cluster struct {
	replication.Config
	nodes      []*sim.Node
	controller *replication.Controller
	clients    int
	// done is set once nothing more needs a leader.
	done atomic.Bool
}

func addr(n *sim.Node) string { return n.Name() + ":7000" }

// boot returns a cluster whose servers all follow its first leader.
func boot(w *sim.World, protocol replication.Protocol, bug replication.Bug) *cluster {
	conn, err := net.ListenPacket("udp", "workload:7000")
	sim.Always(err == nil, "the controller listens", err)
	c := &cluster{Config: replication.Config{
		Protocol: protocol, Bug: bug, Servers: []string{"a:7000", "b:7000", "c:7000"}, Controller: "workload:7000",
	}}
	c.controller = replication.NewController(c.Config)
	go c.controller.Serve(conn)
	for _, name := range []string{"a", "b", "c"} {
		c.nodes = append(c.nodes, w.Node(name, func(ctx context.Context) {
			err := replication.Serve(ctx, c.Config, name+":7000", "/state")
			sim.Always(err == nil, "a server runs until it is stopped", err)
		}))
	}
	c.elect(c.nodes...)
	c.converge()
	return c
}

// client returns a new client of some nodes.
func (c *cluster) client(timeout time.Duration, nodes ...*sim.Node) *replication.Client {
	c.clients++
	client := &replication.Client{Name: "client" + strconv.Itoa(c.clients), Timeout: timeout}
	for _, n := range nodes {
		client.Servers = append(client.Servers, addr(n))
	}
	return client
}

func (c *cluster) others(n *sim.Node) []*sim.Node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(other *sim.Node) bool { return other == n })
}

// leader returns the one among nodes that leads their newest generation, or nil.
func (c *cluster) leader(nodes ...*sim.Node) (leader *sim.Node) {
	newest := 0
	for _, n := range nodes {
		s, _ := replication.Inspect(addr(n)) // a silent node leads nothing
		if s.Generation > newest {
			newest, leader = s.Generation, nil
		}
		if s.Leader && s.Generation == newest {
			leader = n
		}
	}
	return leader
}

// elect returns the leader among nodes. If there is none, it fails over or waits for Raft's election.
func (c *cluster) elect(nodes ...*sim.Node) (leader *sim.Node) {
	eventually("a leader emerges", func() bool {
		if leader = c.leader(nodes...); leader == nil && c.Protocol != replication.Raft && c.controller.Failover() == nil {
			leader = c.leader(nodes...)
		}
		return leader != nil
	})
	return leader
}

// converge waits until every server has committed the leader's whole log.
func (c *cluster) converge() {
	eventually("every server catches up", func() bool {
		want, err := replication.Inspect(addr(c.elect(c.nodes...)))
		return err == nil && want.Leader && !slices.ContainsFunc(c.nodes, func(n *sim.Node) bool {
			s, err := replication.Inspect(addr(n))
			return err != nil || s.Last != want.Last || s.Commit != want.Last.Index
		})
	})
}

func status(n *sim.Node) replication.Status {
	s, err := replication.Inspect(addr(n))
	sim.Always(err == nil, "a running server reports its status", "node", n.Name(), err)
	return s
}

func eventually(name string, done func() bool) {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * tick) {
		sim.Always(time.Now().Before(deadline), name)
	}
}
