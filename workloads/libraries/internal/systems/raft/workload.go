package raft

import (
	"context"
	"errors"
	"time"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/retry"
)

// The assertions that some test expects to fail, beside those of workloads.Log.
const (
	SnapshotsEnd = "a replica is not sent one snapshot over and over"
	TargetLeads  = "a transfer that succeeds makes its target the leader"
	Commits      = "a leader commits a command once the faults are over"
)

const (
	// patience is how long the cluster has for each part of its recovery.
	patience = time.Minute
	maxBurst = 50
)

// A Workload runs workloads.Log on three replicas. Without options, raft has its default settings.
type Workload struct {
	// Operations is the most that the clients start.
	Operations int
	// Faults are the families to turn on. None means the default ones.
	Faults []sim.Fault
	// NoFaults turns on none, and so lets the workload require that a transfer has its effect.
	NoFaults bool
	// NoFastPath keeps heartbeats off the transport's goroutine, where they race with raft's main loop.
	NoFastPath bool
	// Bursts adds a chore that offers many commands, a millisecond apart.
	Bursts bool
	// Snapshots makes raft take a snapshot, and cut its log, every few entries.
	Snapshots bool
	// Transfers adds a chore that transfers the leadership. At the end, each replica must be able to lead.
	Transfers bool
}

// Run is the function to give to explorer.Test.
func (wl Workload) Run(w *sim.World) {
	c := wl.boot(w)
	if !wl.NoFaults {
		w.Chaos(wl.Faults...)
	}
	chores := map[string]func(){}
	if wl.Bursts {
		chores["burst"] = func() { go c.burst(sim.Int("commands", 1, maxBurst)) }
	}
	if wl.Transfers {
		chores["transfer"] = func() { c.transfer(c[sim.Int("to", 0, len(c)-1)], wl.NoFaults) }
	}
	workloads.Log(w, func(number int) workloads.LogClient { return client{c, number} },
		workloads.Chores(chores), workloads.Clients(len(c)), workloads.Operations(wl.Operations), workloads.Recovery(patience))
	if wl.Transfers {
		c.checkEachLeads()
	}
}

// A client reads from a replica of its own, so each must catch up. It offers its commands there first.
type client struct {
	cluster
	own int
}

func (c client) Append(_ context.Context, value string) (index int64, err error) {
	for i := range c.cluster {
		if index, err = c.cluster[(c.own+i)%len(c.cluster)].apply(value); !errors.Is(err, workloads.ErrRejected) {
			break
		}
	}
	return index, err
}

func (c client) Read(_ context.Context, from int64) (records []workloads.Record, _ error) {
	r := c.cluster[c.own]
	err := r.Do(func() { records = r.machine.read(from) })
	return records, err
}

// burst offers each command to every replica, since any may take itself for the leader. The others refuse.
func (c cluster) burst(commands int) {
	for range commands {
		for _, to := range c {
			go to.apply("")
		}
		time.Sleep(time.Millisecond)
	}
}

// transfer asks each other replica to hand over to target. Those that do not lead refuse.
func (c cluster) transfer(target *replica, mustLead bool) {
	for _, from := range c {
		if from == target {
			continue
		}
		done := false
		from.Do(func() {
			done = from.raft.LeadershipTransferToServer(target.server.ID, target.server.Address).Error() == nil
		})
		sim.Sometimes(done, "a transfer succeeds")
		if done && mustLead {
			// Whoever wins, the election is long over by then.
			err := retry.For(10*time.Second, target.leads)
			sim.Always(err == nil, TargetLeads, "from", from.Name(), "to", target.Name())
		}
	}
}

// checkEachLeads passes the leadership round, as a rolling upgrade does.
func (c cluster) checkEachLeads() {
	for i, next := range c {
		err := retry.For(patience, func() error {
			c.transfer(next, false)
			return next.leads()
		})
		sim.Eventually(Commits, patience, func(ctx context.Context) error {
			_, err := client{c, i}.Append(ctx, "")
			return err
		})
		sim.Always(err == nil, "each replica can be made the leader", "replica", next.Name(), err)
	}
}
