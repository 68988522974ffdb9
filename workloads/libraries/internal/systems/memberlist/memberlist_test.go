package memberlist

import (
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/retry"
)

var names = []string{"a", "b", "c", "d"}

func TestGossip(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		var members []*member
		for _, name := range names {
			members = append(members, boot(w, name))
		}

		var pending sync.WaitGroup
		w.Chaos()
		w.Repeat(30, map[string]func(){
			"update": func() {
				pending.Go(members[sim.Int("member", 0, len(members)-1)].update)
				time.Sleep(500 * time.Millisecond) // so that a run lasts long enough to declare a member dead
			},
		})
		w.Calm()

		pending.Wait()
		err := retry.For(5*time.Minute, func() error { return agree(members) })
		sim.Always(err == nil, "members agree once the faults are over", err)
	}, explorer.Seeds(20))
}

// agree returns nil if every member sees every other alive, with its latest metadata.
func agree(members []*member) error {
	for _, m := range members {
		for _, other := range members {
			if got, _ := m.view.Load(other.Name()); got != string(other.NodeMeta(0)) {
				return fmt.Errorf("%s has %v for %s, which is at %s", m.Name(), got, other.Name(), other.NodeMeta(0))
			}
		}
	}
	return nil
}

// A member is a node, and what its latest boot started.
type member struct {
	*sim.Node
	noMessages
	// version is the metadata. It stands for the disk, so it outlives a boot.
	version atomic.Int64
	list    *memberlist.Memberlist
	view    *view
	// updating keeps calls of UpdateNode apart: of two at once, the older metadata may win.
	updating *sync.Mutex
}

func boot(w *sim.World, name string) *member {
	m := &member{}
	m.Node = w.Node(name, func(ctx context.Context) {
		addresses, err := net.LookupHost(name)
		sim.Always(err == nil, "a node's name resolves", err)
		m.view, m.updating = &view{}, &sync.Mutex{}
		config := memberlist.DefaultLANConfig()
		config.BindAddr, config.LogOutput, config.Delegate, config.Events = addresses[0], io.Discard, m, m.view
		m.list, err = memberlist.Create(config)
		sim.Always(err == nil, "a member starts", err)
		// memberlist forgets the dead, so joining again after a long partition is its user's job.
		for ; ctx.Err() == nil; time.Sleep(5 * time.Second) {
			if m.list.NumMembers() < len(names) {
				_, _ = m.list.Join(names) // under faults, nobody may answer
			}
		}
	})
	return m
}

// update changes the member's metadata, unless it is down.
func (m *member) update() {
	_ = m.Do(func() {
		m.updating.Lock()
		defer m.updating.Unlock()
		m.version.Add(1)
		_ = m.list.UpdateNode(time.Second) // gossip goes on after a timeout
	})
}

func (m *member) NodeMeta(int) []byte { return strconv.AppendInt(nil, m.version.Load(), 10) }

// A view holds the metadata of the members that one takes to be alive, by name.
type view struct{ sync.Map }

func (v *view) NotifyJoin(n *memberlist.Node)   { v.Store(n.Name, string(n.Meta)) }
func (v *view) NotifyUpdate(n *memberlist.Node) { v.Store(n.Name, string(n.Meta)) }

func (v *view) NotifyLeave(n *memberlist.Node) {
	sim.Reachable("a member was declared dead")
	v.Delete(n.Name)
}

// noMessages is the part of memberlist.Delegate that the workload has no use for.
type noMessages struct{}

func (noMessages) NotifyMsg([]byte)                {}
func (noMessages) GetBroadcasts(int, int) [][]byte { return nil }
func (noMessages) LocalState(bool) []byte          { return nil }
func (noMessages) MergeRemoteState([]byte, bool)   {}
