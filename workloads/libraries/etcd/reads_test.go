package etcd

import (
	"sync"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// TestReadBack writes through one member and reads back through all, while members pause for long
// enough to be deposed. Links are slow, as between regions, so that a pause finds calls in progress.
// On v3.6.8 it finds etcd-io/etcd#20418.
func TestReadBack(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.SetLink(sim.Link{MinDelay: 20 * time.Millisecond, MaxDelay: 60 * time.Millisecond})
		members := bootCluster(w, options{})
		c := bootClients(w)
		c.awaitService(keys[0])

		w.Chaos(sim.Pauses.On(members...).AtMost(1).For(3500 * time.Millisecond).Every(500 * time.Millisecond))
		w.Repeat(60, map[string]func(){
			"write-and-read": func() {
				if c.put(drawMember(), keys[0]) != nil {
					return
				}
				var reads sync.WaitGroup
				for _, member := range memberNames {
					reads.Go(func() { sim.Sometimes(c.get(member, keys[0]) == nil, "a write was read back") })
				}
				reads.Wait()
			},
		})
		w.Calm()

		c.awaitService(keys[0])
		c.history.Assert()
	}, explorer.Seeds(5))
}
