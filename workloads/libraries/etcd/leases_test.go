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

const leaseLasts = "a lease lasts for its time after each renewal"

// TestLeases holds one goroutine at a time back for longer than a lease. A deposed leader then revokes it.
func TestLeases(t *testing.T) {
	explorer.Test(t, leases(sim.Stalls), explorer.Seeds(10), explorer.Expect(leaseLasts))
}

// TestLeasesUnderPauses stops whole members instead.
func TestLeasesUnderPauses(t *testing.T) {
	explorer.Test(t, leases(sim.Pauses), explorer.Seeds(10), explorer.Expect(leaseLasts))
}

// leases renews a lease through each member. No ready-made workload renews one.
func leases(family sim.Fault) func(*sim.World) {
	return func(w *sim.World) {
		bootCluster(w, options{})
		for _, member := range memberNames {
			w.Client("holder-"+member, func(context.Context) {
				for {
					holdLease(member)
				}
			})
		}
		w.Chaos(family.AtMost(1).For(2 * leaseTTL))
		w.Repeat(10, map[string]func(){"rest": func() { time.Sleep(leaseTTL) }})
		w.Calm()
		time.Sleep(leaseTTL)
	}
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
			sim.Always(time.Since(renewed) >= leaseTTL, leaseLasts, "lasted", time.Since(renewed))
			return
		}
	}
}
