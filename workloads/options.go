package workloads

import (
	"fmt"
	"time"

	"github.com/seedsweep/seedsweep/sim"
)

// An Option changes a workload.
type Option func(*config)

type config struct {
	clients, operations, keys int
	timeout, recovery, lease  time.Duration
	bySession, regular        bool
	deletes                   bool
	chores                    map[string]func()
	// healthy is empty if all nodes are to recover.
	healthy []*sim.Node
}

func configOf(options []Option) config {
	c := config{clients: 4, operations: 200, keys: 3, timeout: 2 * time.Second, recovery: 2 * time.Minute, chores: map[string]func(){}}
	for _, option := range options {
		option(&c)
	}
	if c.bySession && (c.regular || c.deletes) {
		panic("workloads: SessionGuarantees goes with neither Regular nor Deletes")
	}
	return c
}

func positive[N int | time.Duration](name string, n N) N {
	if n <= 0 {
		panic(fmt.Sprintf("workloads.%s(%v): it must be above zero", name, n))
	}
	return n
}

// Clients sets how many there are. The default is 4.
func Clients(n int) Option { return func(c *config) { c.clients = positive("Clients", n) } }

// Operations sets the most that a run starts, with its chores, while the faults are on. The default is 200.
func Operations(n int) Option { return func(c *config) { c.operations = positive("Operations", n) } }

// Keys sets how many [Register] and [Transactions] use. The default is 3, since few keys make many conflicts.
func Keys(n int) Option { return func(c *config) { c.keys = positive("Keys", n) } }

// Timeout sets when an operation's context ends while the faults are on. The default is 2 s.
func Timeout(d time.Duration) Option { return func(c *config) { c.timeout = positive("Timeout", d) } }

// Recovery sets how long the system has to serve a client, and to catch up, once the faults are over. The default is 2 minutes.
func Recovery(d time.Duration) Option {
	return func(c *config) { c.recovery = positive("Recovery", d) }
}

// CalmAmong has the workload end the faults with [sim.World.CalmAmong], so those nodes must serve the clients
// without the rest. A client reaches them only if connect sooner or later picks one.
func CalmAmong(nodes ...*sim.Node) Option {
	if len(nodes) == 0 {
		panic("workloads.CalmAmong(): name the nodes that must serve the clients")
	}
	return func(c *config) { c.healthy = nodes }
}

// Chores mixes actions of your own among the clients' operations, such as a compaction or a failover. Operations that
// have started go on beside a chore, but no more start until it returns.
func Chores(actions map[string]func()) Option {
	return func(c *config) {
		for name, action := range actions {
			if c.chores[name] != nil {
				panic(fmt.Sprintf("workloads.Chores: two chores are called %q", name))
			}
			c.chores[name] = action
		}
	}
}

// SessionGuarantees is for a [Register] or [Set] whose replicas may lag. Each connection must still see its own writes
// to a register, and never go back on what it has read. In the end all must agree.
func SessionGuarantees() Option { return func(c *config) { c.bySession = true } }

// Regular is for a [Register] that promises only that acknowledged writes survive, as most embedded stores do. A write
// that was never acknowledged may be read and then lost: a killed process leaves it in the page cache, from where a
// power loss takes it.
func Regular() Option { return func(c *config) { c.regular = true } }

// Deletes has a [Register] delete keys too, which it does by putting "".
func Deletes() Option { return func(c *config) { c.deletes = true } }

// Lease is for a [Lock] that may be taken from its holder, but no sooner than d after the holder asked for it.
func Lease(d time.Duration) Option { return func(c *config) { c.lease = positive("Lease", d) } }
