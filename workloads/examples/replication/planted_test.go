//go:build seedsweep

// Plain go test leaves this file out, since shrinking every bug is slow. TestUnderExplore sweeps it.

package replication_test

import (
	"os"
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/history"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/examples/replication"
)

func TestBugResumeByOffset(t *testing.T) {
	explorer.Test(t, sweep(replication.Async, replication.ResumeByOffset), explorer.Expect(converged))
}

func TestBugPromoteAnyStandby(t *testing.T) {
	explorer.Test(t, sweep(replication.Shipping, replication.PromoteAnyStandby), explorer.Expect(history.Linearizable))
}

func TestBugUncleanElection(t *testing.T) {
	explorer.Test(t, sweep(replication.InSync, replication.UncleanElection), explorer.Expect(history.Linearizable))
}

func TestBugReadWithoutQuorum(t *testing.T) {
	explorer.Test(t, sweep(replication.Raft, replication.ReadWithoutQuorum), explorer.Expect(history.Linearizable))
}

func TestBugVoteForAnyLog(t *testing.T) {
	explorer.Test(t, sweep(replication.Raft, replication.VoteForAnyLog), explorer.Expect(history.Linearizable))
}

// TestCanary loses every disk in 1 seed of 100, which no protocol survives. With --env CANARY=live the
// failure is not expected, so a sweep that exits with 0 then is a sweep that cannot fail.
func TestCanary(t *testing.T) {
	var options []explorer.Option
	if os.Getenv("CANARY") != "live" {
		options = append(options, explorer.Expect(history.Linearizable))
	}
	explorer.Test(t, func(w *sim.World) {
		o := observe(boot(w, replication.Shipping, 0))
		client := o.client(2*tick, o.nodes...)
		o.put(client, "x")
		if sim.Chance("wipe", 0.01) {
			for _, n := range o.nodes {
				n.Wipe()
			}
			for _, n := range o.nodes {
				n.Restart()
			}
			o.converge()
		}
		o.get(client, "x", true)
		o.history.Assert()
	}, options...)
}
