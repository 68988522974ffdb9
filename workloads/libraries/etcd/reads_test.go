package etcd

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/history"
	"github.com/seedsweep/seedsweep/sim"
)

// TestReadBack writes through one member and reads back through all, while members pause for long
// enough to be deposed. Links are slow, as between regions, so that a pause finds calls in progress.
// On v3.6.8 it finds etcd-io/etcd#20418, which workloads.Register misses: see README.md.
func TestReadBack(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.SetLink(sim.Link{MinDelay: 20 * time.Millisecond, MaxDelay: 60 * time.Millisecond})
		bootCluster(w, options{})
		clients := map[string]kv{}
		for _, member := range memberNames {
			clients[member] = kv{conn: dial(member)}
		}
		h := history.New(history.Register[string]())
		write := func(member, value string) error {
			ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
			defer cancel()
			op := h.Begin(member, history.Write(value))
			err := clients[member].Put(ctx, "x", value)
			if err == nil {
				op.Return("")
			}
			return err
		}
		read := func(member string) error {
			ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
			defer cancel()
			op := h.Begin(member, history.Read[string]())
			value, err := clients[member].Get(ctx, "x")
			if err != nil {
				op.Discard()
				return err
			}
			op.Return(value)
			return nil
		}

		w.Chaos(sim.Pauses.AtMost(1).For(3500 * time.Millisecond).Every(500 * time.Millisecond))
		writes := 0
		w.Repeat(60, map[string]func(){"write-and-read": func() {
			writes++
			if write(drawMember(), strconv.Itoa(writes)) != nil {
				return
			}
			var reads sync.WaitGroup
			for _, member := range memberNames {
				reads.Go(func() { sim.Sometimes(read(member) == nil, "a write was read back") })
			}
			reads.Wait()
		}})
		w.Calm()

		for _, member := range memberNames {
			sim.Eventually("every member answers", time.Minute, func(context.Context) error { return read(member) })
		}
		h.Assert()
	}, explorer.Seeds(5))
}
