package etcd

import (
	"context"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

// TestDefragment finds etcd-io/etcd#14685 on v3.5.5.
func TestDefragment(t *testing.T) {
	explorer.Test(t, upkeep(options{}, func(ctx context.Context, conn *clientv3.Client) error {
		_, err := conn.Defragment(ctx, conn.Endpoints()[0])
		return err
	}), explorer.Seeds(5))
}

// TestCompact compacts up to a deletion. It finds etcd-io/etcd#17780 on v3.5.5.
func TestCompact(t *testing.T) {
	explorer.Test(t, upkeep(options{compactSlowly: true}, func(ctx context.Context, conn *clientv3.Client) error {
		if _, err := conn.Put(ctx, "scratch", ""); err != nil {
			return err
		}
		answer, err := conn.Delete(ctx, "scratch")
		if err == nil {
			_, err = conn.Compact(ctx, answer.Header.Revision)
		}
		return err
	}), explorer.Seeds(5))
}

// upkeep has an operator do a chore now and then, while members are killed.
func upkeep(o options, chore func(context.Context, *clientv3.Client) error) func(*sim.World) {
	return func(w *sim.World) {
		bootCluster(w, o)
		w.Chaos(sim.Kills.AtMost(1).Every(300 * time.Millisecond).For(100 * time.Millisecond))
		sim.Go("operator", func() {
			w.Repeat(20, map[string]func(){"chore": func() {
				conn := dial(drawMember())
				defer conn.Close()
				ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
				defer cancel()
				sim.Sometimes(chore(ctx, conn) == nil, "a chore is done")
			}})
		})
		workloads.Log(w, connectRecords(), workloads.Operations(100))
	}
}
