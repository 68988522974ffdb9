package raft

import (
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/systems/internal/retry"
)

// TestWithoutFastPath is TestPartitionsAndStalls without the cause of its failure.
// testdata/stale-commit.repro fails it by another.
func TestWithoutFastPath(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		replicate(w, withoutFastPath, 300, sim.Partitions, sim.Stalls)
	}, explorer.Seeds(10))
}

func withoutFastPath(t *raft.NetworkTransport) raft.Transport { return noFastPath{t} }

// noFastPath sends heartbeats through raft's main loop, like every other message.
type noFastPath struct{ *raft.NetworkTransport }

func (noFastPath) SetHeartbeatHandler(func(raft.RPC)) {}

// replicate offers commands up to rounds times under faults, and then checks that the cluster recovers.
func replicate(w *sim.World, wrap wrapper, rounds int, faults ...sim.Fault) {
	h := &history{}
	replicas := boot(w, h, wrap)
	var commands atomic.Int64
	// apply offers a new command to a replica, and waits for its answer.
	apply := func(r *replica) (err error) {
		command := strconv.FormatInt(commands.Add(1), 10)
		if down := r.Do(func() { err = r.raft.Apply([]byte(command), time.Second).Error() }); down != nil {
			return down
		}
		sim.Always(err != nil || h.has(command), "an acknowledged command was applied", "command", command)
		return err
	}

	w.Chaos(faults...)
	w.Repeat(rounds, map[string]func(){
		// Each replica has a client, since any may take itself for the leader. The others refuse.
		"apply": func() {
			for _, r := range replicas {
				go apply(r)
			}
			time.Sleep(250 * time.Millisecond) // an election takes seconds, and a run should see several
		},
	})
	w.Calm()

	err := retry.For(time.Minute, func() (err error) {
		for _, r := range replicas {
			if err = apply(r); err == nil {
				break
			}
		}
		return err
	})
	sim.Always(err == nil, "a command commits once the faults are over", err)
	err = retry.For(time.Minute, func() (err error) {
		for _, r := range replicas {
			if n := r.machine.behind(); n > 0 {
				err = errors.Join(err, fmt.Errorf("%s is %d commands behind", r.Name(), n))
			}
		}
		return err
	})
	sim.Always(err == nil, "every replica catches up", err)
	// The first leader's term is 2.
	sim.Sometimes(replicas[0].raft.CurrentTerm() > 2, "there was another election")
}
