package etcd

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

// TestSteadyLoad is a write and a read each second for a minute, with no faults. It is there to be timed.
func TestSteadyLoad(t *testing.T) { steadyLoad(t, options{}) }

// TestSteadyServers is the same load on the etcd command.
func TestSteadyServers(t *testing.T) { steadyLoad(t, options{server: server}) }

func steadyLoad(t *testing.T, o options) {
	explorer.Test(t, func(w *sim.World) {
		bootCluster(w, o)
		connect := connectKV()
		clients := []workloads.KV{connect(0), connect(1), connect(2)}
		second := time.NewTicker(time.Second)
		defer second.Stop()
		for i := range 60 {
			written := strconv.Itoa(i)
			err := clients[i%len(clients)].Put(context.Background(), "x", written)
			sim.Always(err == nil, "every write succeeds", err)
			read, err := clients[(i+1)%len(clients)].Get(context.Background(), "x")
			sim.Always(read == written, "every read returns the last write", "read", read, err)
			<-second.C
		}
	}, explorer.Seeds(2))
}
