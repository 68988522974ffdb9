//go:build linux && (amd64 || arm64)

package script

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// Which server leads a cluster is up to the noise, so a fault that must strike the leader would miss it two times in
// three. But a leader talks to everyone. So a fault may pick its node by how much each has sent lately.

// A packet counts for half as much after each halfLife.
const (
	halfLife     = time.Second
	packetWeight = 1 << 16
)

// A sender is a node that has sent packets.
type sender struct {
	node   string
	weight int64
}

// traffic says how much each node has sent lately.
type traffic struct {
	senders []sender
	// age counts the half-lives up to the last packet.
	age time.Duration
}

func (t *traffic) count(node string, now time.Duration) {
	if age := now / halfLife; age > t.age {
		for i := range t.senders {
			t.senders[i].weight >>= age - t.age
		}
		t.age = age
	}
	i := slices.IndexFunc(t.senders, func(s sender) bool { return s.node == node })
	if i < 0 {
		i, t.senders = len(t.senders), append(t.senders, sender{node: node})
	}
	t.senders[i].weight += packetWeight
}

func (t *traffic) sort() {
	slices.SortStableFunc(t.senders, func(a, b sender) int { return cmp.Compare(b.weight, a.weight) })
}

// ranking returns the node that has sent the most, for a rank of one.
func (t *traffic) ranking(rank int64) (node string, ok bool) {
	t.sort()
	if rank > int64(len(t.senders)) {
		return "", false
	}
	return t.senders[rank-1].node, true
}

// rankOf returns zero for a node that has sent nothing. It sorts a copy, since the order settles later ties.
func (t traffic) rankOf(node string) int64 {
	t.senders = slices.Clone(t.senders)
	t.sort()
	return int64(1 + slices.IndexFunc(t.senders, func(s sender) bool { return strings.EqualFold(s.node, node) }))
}

// Busiest implements chaos.Script.
func (s *Script) Busiest() string {
	if len(s.traffic.senders) == 0 {
		return ""
	}
	return slices.MaxFunc(s.traffic.senders, func(a, b sender) int { return cmp.Compare(a.weight, b.weight) }).node
}

// cast is called when a fault has come due. If that picks its node by rank, the node that it names and the one that
// it picks change places, in it and in the faults that are yet to come.
func (r *replayed) cast(f *replayedFault) {
	if !f.Parameters[model.Busiest].Given || len(f.Nodes) == 0 || !r.script.run.Injector.HasNode(f.Nodes[0]) {
		return
	}
	picked, ok := r.script.traffic.ranking(f.argument(model.Busiest, 1))
	if !ok {
		return
	}
	named := f.Nodes[0]
	for _, other := range r.faults {
		if other == f || !other.tried {
			other.swap(named, picked)
		}
	}
}

func (f *replayedFault) swap(a, b string) {
	swap := func(node *string) {
		if strings.EqualFold(*node, a) {
			*node = b
		} else if strings.EqualFold(*node, b) {
			*node = a
		}
	}
	f.Nodes, f.Peers, f.Damage = slices.Clone(f.Nodes), slices.Clone(f.Peers), slices.Clone(f.Damage)
	for _, nodes := range [...][]string{f.Nodes, f.Peers} {
		for i := range nodes {
			swap(&nodes[i])
		}
	}
	for i := range f.Damage {
		swap(&f.Damage[i].Node)
		swap(&f.damage[i].Node)
	}
}
