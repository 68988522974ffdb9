package etcd

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// TestBusyWriters writes in bursts while members stall and are killed. No key is written twice, so
// a later write cannot hide a lost one. On v3.5.2 it finds etcd-io/etcd#13766.
func TestBusyWriters(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		members := bootCluster(w, options{})
		c := bootClients(w)
		c.awaitService(keys[0])

		var (
			pending      sync.WaitGroup
			mu           sync.Mutex
			acknowledged []string
		)
		burst := func(member string, length int) {
			for range length {
				key := fmt.Sprint("key", c.writes.Add(1))
				err := c.call(func(ctx context.Context) error {
					_, err := c.kv[member].Put(ctx, key, "")
					return err
				})
				if err != nil {
					return
				}
				mu.Lock()
				acknowledged = append(acknowledged, key)
				mu.Unlock()
			}
		}
		w.Chaos(sim.Stalls.On(members...).Every(20*time.Millisecond), sim.Kills.On(members...).AtMost(1).Every(time.Second).For(100*time.Millisecond))
		w.Repeat(60, map[string]func(){
			"write": func() {
				member, length := drawMember(), sim.Int("length", 1, 8)
				pending.Go(func() { burst(member, length) })
			},
		})
		w.Calm()

		pending.Wait()
		for _, member := range memberNames {
			held := c.list(member)
			for _, key := range acknowledged {
				sim.Always(held[key], "every member holds every acknowledged write", "member", member, "key", key)
			}
		}
	}, explorer.Seeds(5))
}

// list returns the keys that a linearizable read through member sees.
func (c *clients) list(member string) map[string]bool {
	held := map[string]bool{}
	err := eventually(3*time.Minute, func() error {
		return c.call(func(ctx context.Context) error {
			answer, err := c.kv[member].Get(ctx, "", clientv3.WithPrefix())
			if err != nil {
				return err
			}
			for _, pair := range answer.Kvs {
				held[string(pair.Key)] = true
			}
			return nil
		})
	})
	sim.Always(err == nil, "every member answers while there are no faults", "member", member, err)
	return held
}
