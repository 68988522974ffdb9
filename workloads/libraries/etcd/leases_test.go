package etcd

import (
	"context"
	"errors"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// TestLeases renews a lease through each member, while one member at a time is paused for longer than the lease.
// No ready-made workload renews. On v3.5.5 it finds etcd-io/etcd#15247.
func TestLeases(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		bootCluster(w, options{})
		for _, member := range memberNames {
			w.Client("holder-"+member, func(context.Context) {
				for {
					holdLease(member)
				}
			})
		}
		w.Chaos(sim.Pauses.AtMost(1).For(2 * leaseTTL))
		w.Repeat(10, map[string]func(){"rest": func() { time.Sleep(leaseTTL) }})
		w.Calm()
		time.Sleep(leaseTTL)
	}, explorer.Seeds(5))
}

// holdLease takes a lease, and renews it until it is gone.
func holdLease(member string) {
	conn := dial(member)
	defer conn.Close()
	renewed := time.Now()
	lease, err := conn.Grant(context.Background(), int64(leaseTTL.Seconds()))
	if err != nil {
		time.Sleep(time.Second)
		return
	}
	for {
		time.Sleep(leaseTTL / 5)
		asked := time.Now()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		_, err := conn.KeepAliveOnce(ctx, lease.ID)
		cancel()
		sim.Sometimes(err == nil, "a lease is renewed")
		if err == nil {
			renewed = asked
		} else if errors.Is(err, rpctypes.ErrLeaseNotFound) {
			sim.Always(time.Since(renewed) >= leaseTTL, "a lease lasts for its time after each renewal", "lasted", time.Since(renewed))
			return
		}
	}
}
