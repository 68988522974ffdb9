package raft

import (
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/retry"
)

// The assertions that some test expects to fail.
const (
	SameSequence = "replicas apply the same sequence"
	CatchesUp    = "every replica catches up"
	SnapshotsEnd = "a replica is not sent one snapshot over and over"
	TargetLeads  = "a transfer that succeeds makes its target the leader"
)

const (
	// patience is how long the cluster has for each part of its recovery.
	patience = time.Minute
	maxBurst = 50
)

// A Workload offers commands to three replicas under faults, and then checks that the cluster recovers.
// Without options, raft has its default settings.
type Workload struct {
	// Rounds is the most actions that a run has.
	Rounds int
	// Faults are the families to turn on. None means the default ones.
	Faults []sim.Fault
	// NoFaults turns on none, and so lets the workload require that a transfer has its effect.
	NoFaults bool
	// NoFastPath keeps heartbeats off the transport's goroutine, where they race with raft's main loop.
	NoFastPath bool
	// Bursts adds an action that offers many commands, a millisecond apart.
	Bursts bool
	// Snapshots makes raft take a snapshot, and cut its log, every few entries.
	Snapshots bool
	// Transfers adds an action that transfers the leadership. At the end, each replica must be able to lead.
	Transfers bool
}

// A run is the state of one seed.
type run struct {
	Workload
	history  history
	replicas []*replica
	commands atomic.Int64
}

// Run is the function to give to explorer.Test.
func (wl Workload) Run(w *sim.World) {
	r := &run{Workload: wl}
	r.replicas = wl.boot(w, &r.history)
	actions := map[string]func(){"apply": func() {
		r.offer()
		time.Sleep(250 * time.Millisecond) // an election takes seconds, and a run should see several
	}}
	if wl.Bursts {
		actions["burst"] = func() { go r.burst(sim.Int("commands", 1, maxBurst)) }
	}
	if wl.Transfers {
		actions["transfer"] = func() { r.transfer(r.replicas[sim.Int("to", 0, len(r.replicas)-1)]) }
	}
	if !wl.NoFaults {
		w.Chaos(wl.Faults...)
	}
	w.Repeat(wl.Rounds, actions)
	w.Calm()

	r.checkCommits()
	r.checkCatchUp()
	// The first leader's term is 2.
	sim.Sometimes(r.history.term > 2, "there was another election")
	if wl.Transfers {
		r.checkEachLeads()
	}
}

// apply offers a new command to a replica, and waits for its answer.
func (r *run) apply(to *replica) (err error) {
	command := strconv.FormatInt(r.commands.Add(1), 10)
	if down := to.Do(func() { err = to.raft.Apply([]byte(command), time.Second).Error() }); down != nil {
		return down
	}
	sim.Always(err != nil || r.history.has(command), "an acknowledged command was applied", "command", command)
	return err
}

// offer gives each replica a command, since any may take itself for the leader. The others refuse.
func (r *run) offer() {
	for _, to := range r.replicas {
		go r.apply(to)
	}
}

func (r *run) burst(commands int) {
	for range commands {
		r.offer()
		time.Sleep(time.Millisecond)
	}
}

// transfer asks each other replica to hand over to target. Those that do not lead refuse.
func (r *run) transfer(target *replica) {
	for _, from := range r.replicas {
		if from == target {
			continue
		}
		done := false
		from.Do(func() {
			done = from.raft.LeadershipTransferToServer(target.server.ID, target.server.Address).Error() == nil
		})
		sim.Sometimes(done, "a transfer succeeds")
		if done && r.NoFaults {
			// Whoever wins, the election is long over by then.
			err := retry.For(10*time.Second, target.leads)
			sim.Always(err == nil, TargetLeads, "from", from.Name(), "to", target.Name())
		}
	}
}

func (r *run) checkCommits() {
	err := retry.For(patience, func() (refusals error) {
		for _, to := range r.replicas {
			err := r.apply(to)
			if err == nil {
				return nil
			}
			refusals = errors.Join(refusals, fmt.Errorf("%s: %w", to.Name(), err))
		}
		return refusals
	})
	sim.Always(err == nil, "a command commits once the faults are over", err)
}

func (r *run) checkCatchUp() {
	err := retry.For(patience, func() (err error) {
		for _, each := range r.replicas {
			if n := each.machine.behind(); n > 0 {
				err = errors.Join(err, fmt.Errorf("%s is %d commands behind", each.Name(), n))
			}
		}
		return err
	})
	sim.Always(err == nil, CatchesUp, err)
}

// checkEachLeads passes the leadership round, as a rolling upgrade does.
func (r *run) checkEachLeads() {
	for _, next := range r.replicas {
		err := retry.For(patience, func() error {
			r.transfer(next)
			return next.leads()
		})
		r.checkCommits()
		sim.Always(err == nil, "each replica can be made the leader", "replica", next.Name(), err)
	}
}
