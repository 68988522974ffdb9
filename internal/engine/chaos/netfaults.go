//go:build linux && (amd64 || arm64)

package chaos

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/model"
)

// Network faults are on the links between servers, and unless Fault.On names the nodes, on the clients' too.

// peers returns the nodes at the other end of the links that the source may touch.
func (s *source) peers() []*node {
	if s.reachesClients() {
		return s.chaos.nodes
	}
	return without(s.chaos.nodes, func(n *node) bool { return !s.touches(n) })
}

func (s *source) touches(n *node) bool {
	return !n.machine.Client || s.reachesClients() || slices.Contains(s.targets(), n)
}

// planPartition parts some of the source's nodes from others.
func planPartition(s *source, step *model.Fault) bool {
	own := slices.Clone(s.targets())
	if len(s.peers()) < 2 {
		return false
	}
	if s.victim != nil && len(s.chaos.servers) > 1 { // none of the others hears from it, so they go on without it
		rest := without(s.chaos.servers, func(n *node) bool { return n == s.victim })
		step.Kind = draw.Pick(&s.stream, model.Partition, model.Clog)
		step.Nodes, step.Peers = namesOf(s.victim), namesOf(rest...)
		return true
	}
	draw.Shuffle(&s.stream, own)
	if i := slices.Index(own, s.mark); i > 0 && s.chaos.temper.atBusiest {
		own[0], own[i] = own[i], own[0]
	}
	// One node alone, or a minority.
	size := draw.Pick(&s.stream, 1, 1+s.stream.Below(max(1, len(own)/2)))
	side := own[:size]
	rest := without(s.chaos.servers, func(n *node) bool { return slices.Contains(side, n) })
	if len(rest) > 1 && s.stream.OneIn(3) { // some nodes stay in touch with both sides, as a bridge
		draw.Shuffle(&s.stream, rest)
		rest = rest[:1+s.stream.Below(len(rest)-1)]
	}
	if s.reachesClients() {
		rest = s.withClients(rest)
	}
	step.Kind = draw.Pick(&s.stream, model.Partition, model.Partition, model.Partition, model.Partition, model.Cut, model.Cut, model.Clog, model.Flap)
	sides := [][]string{namesOf(side...), namesOf(rest...)}
	switch step.Kind {
	case model.Cut, model.Clog:
		draw.Shuffle(&s.stream, sides)
	case model.Flap:
		step.Set(model.FlapMillis, max(1, step.For.Milliseconds()/s.stream.Between(3, 20)))
	}
	step.Nodes, step.Peers = sides[0], sides[1]
	return true
}

// withClients puts the workload and about half the other clients on the far side of a partition, alone or with the
// rest, or leaves them as bridges. Those that have not used the network yet are seldom worth parting from anyone.
func (s *source) withClients(rest []*node) []*node {
	clients := []*node{s.chaos.nodes[0]}
	for _, n := range s.chaos.nodes[1:] {
		if n.machine.Client && s.workloadSide.OneIn(2) {
			clients = append(clients, n)
		}
	}
	switch choice := s.workloadSide.Below(8); {
	case len(rest) == 0 || choice == 0:
		return append(rest, clients...)
	case !slices.ContainsFunc(clients, func(n *node) bool { return n.machine.HasSent() }) || choice > 4:
		return rest
	case choice > 2:
		return clients
	}
	return append(rest, clients...)
}

// linksOf returns the links that a fault names: from its nodes to its peers, or to all other
// nodes, and back as well if twoWay.
func (c *Chaos) linksOf(f *fault, twoWay bool) (links [][2]*node) {
	others := f.source.peers()
	if len(f.Peers) > 0 {
		others = c.nodesNamed(&f.Fault, f.Peers...)
	}
	for _, a := range c.nodesNamed(&f.Fault, f.Nodes...) {
		for _, b := range others {
			if a != b && f.source.touches(a) && f.source.touches(b) {
				links = append(links, [2]*node{a, b})
				if twoWay {
					links = append(links, [2]*node{b, a})
				}
			}
		}
	}
	return links
}

// A linkChange is what a fault does to some links. change is called with 1 to do it to one, and with -1 to undo it.
type linkChange struct {
	links  [][2]*node
	change func(from, to *kernel.Machine, sign int)
	on     bool
}

func (lc *linkChange) turn(on bool) {
	if on == lc.on {
		return
	}
	lc.on = on
	sign := -1
	if on {
		sign = 1
	}
	for _, l := range lc.links {
		lc.change(l[0].machine, l[1].machine, sign)
	}
}

// spare takes out the links that have both ends among some nodes, and tells whether those were all.
func (lc *linkChange) spare(among func(*node) bool) (all bool) {
	var kept [][2]*node
	for _, l := range lc.links {
		if !among(l[0]) || !among(l[1]) {
			kept = append(kept, l)
		} else if lc.on {
			lc.change(l[0].machine, l[1].machine, -1)
		}
	}
	lc.links = kept
	return len(kept) == 0
}

// changeLinks makes a change, and returns what undoes it, or nil if there are no links.
func (f *fault) changeLinks(links [][2]*node, change func(from, to *kernel.Machine, sign int)) (undo func()) {
	if len(links) == 0 {
		return nil
	}
	f.links = linkChange{links: links, change: change}
	f.links.turn(true)
	return func() { f.links.turn(false) }
}

func injectPartition(c *Chaos, f *fault) func() {
	switch f.Kind {
	case model.Cut:
		return f.changeLinks(c.linksOf(f, false), (*kernel.Machine).Cut)
	case model.Clog:
		return f.changeLinks(c.linksOf(f, false), (*kernel.Machine).Clog)
	case model.Flap:
		return c.flap(f, f.argument(model.FlapMillis, 100, 1, 60_000)*int64(time.Millisecond))
	}
	return f.changeLinks(c.linksOf(f, true), (*kernel.Machine).Cut)
}

// flap cuts and heals links in turn.
func (c *Chaos) flap(f *fault, period int64) (undo func()) {
	heal := f.changeLinks(c.linksOf(f, true), (*kernel.Machine).Cut)
	if heal == nil {
		return nil
	}
	var turn clock.Event
	turn.Handler = clock.Func(func() {
		f.links.turn(!f.links.on)
		c.timeline.Schedule(&turn, c.timeline.Now+period)
	})
	c.timeline.Schedule(&turn, c.timeline.Now+period)
	c.flapping++
	return func() {
		c.flapping--
		c.timeline.Cancel(&turn)
		heal()
	}
}

func planDrop(s *source, step *model.Fault) bool {
	if len(s.peers()) < 2 {
		return false
	}
	step.Kind, step.Nodes = model.Drop, namesOf(draw.Pick(&s.stream, s.targets()...))
	step.Set(model.DropPercent, draw.Pick[int64](&s.stream, 5, 20, 50, 80))
	return true
}

func injectDrop(c *Chaos, f *fault) func() {
	percent := int(f.argument(model.DropPercent, 50, 1, 100))
	return f.changeLinks(c.linksOf(f, true), func(from, to *kernel.Machine, sign int) { from.Lose(to, sign*percent) })
}

func planThrottle(s *source, step *model.Fault) bool {
	if len(s.peers()) < 2 {
		return false
	}
	step.Kind, step.Nodes = model.Throttle, namesOf(draw.Pick(&s.stream, s.targets()...))
	step.Set(model.Kilobits, draw.Pick[int64](&s.stream, 64, 256, 1000, 10_000))
	return true
}

func injectThrottle(c *Chaos, f *fault) func() {
	lo, hi := model.Kilobits.Range()
	kilobits := f.argument(model.Kilobits, 256, lo, hi)
	return f.changeLinks(c.linksOf(f, true), func(from, to *kernel.Machine, sign int) { from.Throttle(to, kilobits, sign) })
}

// planReset picks two nodes that are connected.
func planReset(s *source, step *model.Fault) bool {
	if len(s.peers()) < 2 {
		return false
	}
	n := draw.Pick(&s.stream, s.targets()...)
	peers := without(s.peers(), func(other *node) bool { return !n.machine.ConnectedTo(other.machine) })
	step.Kind, step.Nodes = draw.Pick(&s.stream, model.Reset, model.Reset, model.Refuse, model.Ignore), namesOf(n)
	if step.Kind != model.Reset {
		return n.machine.Listening()
	}
	if len(peers) == 0 {
		return false
	}
	step.Peers, step.For = namesOf(draw.Pick(&s.stream, peers...)), 0
	return true
}

func injectReset(c *Chaos, f *fault) func() {
	links := c.linksOf(f, false)
	switch f.Kind {
	case model.Refuse:
		return f.changeLinks(links, func(to, from *kernel.Machine, sign int) { from.RefuseConnects(to, sign) })
	case model.Ignore:
		return f.changeLinks(links, func(to, from *kernel.Machine, sign int) { from.HangConnects(to, sign) })
	}
	if !slices.ContainsFunc(links, func(l [2]*node) bool { return l[0].machine.ConnectedTo(l[1].machine) }) {
		return nil
	}
	for _, l := range links {
		l[0].machine.ResetConnections(l[1].machine)
	}
	return func() {}
}
