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
	explorer.Test(t, converges(replication.ResumeByOffset), explorer.Expect(converged))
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
		c := boot(w, replication.Shipping, 0)
		client, h := c.client(2*tick, c.nodes...), history.New(history.Register[int]())
		write := h.Begin(client.Name, history.Write(1))
		if client.Put("x", 1) == nil {
			write.Return(0)
		}
		if sim.Chance("wipe", 0.01) {
			for _, n := range c.nodes {
				n.Wipe()
			}
			for _, n := range c.nodes {
				n.Restart()
			}
			c.converge()
		}
		read := h.Begin(client.Name, history.Read[int]())
		if value, err := client.Get("x"); err == nil {
			read.Return(value)
		} else {
			read.Discard()
		}
		h.Assert()
	}, options...)
}
