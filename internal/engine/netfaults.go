//go:build linux && (amd64 || arm64)

package engine

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/model"
)

// Network faults are on the links between nodes, and unless Fault.On names the nodes, on the workload's too.

// peers returns the nodes at the other end of the links that the source may touch.
func (s *faultSource) peers() []*node {
	if s.reachesWorkload() {
		return s.engine.nodes
	}
	return s.engine.nodes[1:]
}

// planPartition parts some of the source's nodes from others.
func planPartition(s *faultSource, step *model.Step) bool {
	own := slices.Clone(s.targets())
	if len(s.peers()) < 2 {
		return false
	}
	if s.victim != nil && len(s.engine.nodes) > 2 { // none of the others hears from it, so they go on without it
		rest := slices.DeleteFunc(slices.Clone(s.engine.nodes[1:]), func(n *node) bool { return n == s.victim })
		step.Name, step.Targets = draw.Pick(&s.stream, "partition", "clog"), []string{s.victim.name, targetOf(rest)}
		return true
	}
	draw.Shuffle(&s.stream, own)
	// One node alone, or a minority.
	size := draw.Pick(&s.stream, 1, 1+s.stream.Below(max(1, len(own)/2)))
	side := own[:size]
	rest := slices.DeleteFunc(slices.Clone(s.engine.nodes[1:]), func(n *node) bool { return slices.Contains(side, n) })
	if len(rest) > 1 && s.stream.OneIn(3) { // some nodes stay in touch with both sides, as a bridge
		draw.Shuffle(&s.stream, rest)
		rest = rest[:1+s.stream.Below(len(rest)-1)]
	}
	if s.reachesWorkload() {
		rest = s.withWorkload(rest)
	}
	step.Name = draw.Pick(&s.stream, "partition", "partition", "partition", "partition", "cut", "cut", "clog", "flap")
	step.Targets = []string{targetOf(side), targetOf(rest)}
	switch step.Name {
	case "cut", "clog":
		draw.Shuffle(&s.stream, step.Targets)
	case "flap":
		step.Values = []model.Value{{Name: "ms", Value: max(1, step.For.Milliseconds()/s.stream.Between(3, 20))}}
	}
	return true
}

// withWorkload puts the workload on the far side of a partition, alone or with the rest, or leaves it as a bridge.
// One that has not used the network yet is seldom worth parting from anyone.
func (s *faultSource) withWorkload(rest []*node) []*node {
	workload := s.engine.nodes[0]
	switch choice := s.workloadSide.Below(8); {
	case len(rest) == 0 || choice == 0:
		return append(rest, workload)
	case !workload.machine.HasSent() || choice > 4:
		return rest
	case choice > 2:
		return []*node{workload}
	}
	return append(rest, workload)
}

// linksOf returns the links that a fault names: from its first target to its second, or to all other
// nodes, and back as well if twoWay.
func (e *Engine) linksOf(f *fault, twoWay bool) (links [][2]*node) {
	others := f.source.peers()
	if len(f.Targets) > 1 {
		others = e.nodesNamed(f.Targets[1])
	}
	for _, a := range e.nodesNamed(f.Targets[0]) {
		for _, b := range others {
			if a != b && (a != e.nodes[0] && b != e.nodes[0] || f.source.reachesWorkload()) {
				if links = append(links, [2]*node{a, b}); twoWay {
					links = append(links, [2]*node{b, a})
				}
			}
		}
	}
	return links
}

// changeLinks calls change with 1 for each link, and returns what calls it with -1.
func changeLinks(links [][2]*node, change func(from, to *kernel.Machine, sign int)) (undo func()) {
	apply := func(sign int) {
		for _, l := range links {
			change(l[0].machine, l[1].machine, sign)
		}
	}
	if len(links) == 0 {
		return nil
	}
	apply(1)
	return func() { apply(-1) }
}

func injectPartition(e *Engine, f *fault) func() {
	switch f.Name {
	case "cut":
		return changeLinks(e.linksOf(f, false), (*kernel.Machine).Cut)
	case "clog":
		return changeLinks(e.linksOf(f, false), (*kernel.Machine).Clog)
	case "flap":
		return e.flap(e.linksOf(f, true), f.setting("ms", 100, 1, 60_000)*int64(time.Millisecond))
	}
	return changeLinks(e.linksOf(f, true), (*kernel.Machine).Cut)
}

// flap cuts and heals links in turn.
func (e *Engine) flap(links [][2]*node, period int64) (undo func()) {
	if len(links) == 0 {
		return nil
	}
	var heal func()
	var turn clock.Event
	toggle := func() {
		if heal == nil {
			heal = changeLinks(links, (*kernel.Machine).Cut)
		} else {
			heal()
			heal = nil
		}
		e.timeline.Schedule(&turn, e.timeline.Now+period)
	}
	turn.Handler = clock.Func(toggle)
	toggle()
	e.flapping++
	return func() {
		e.flapping--
		if e.timeline.Cancel(&turn); heal != nil {
			heal()
		}
	}
}

func planDrop(s *faultSource, step *model.Step) bool {
	if len(s.peers()) < 2 {
		return false
	}
	step.Name, step.Targets = "drop", []string{draw.Pick(&s.stream, s.targets()...).name}
	step.Values = []model.Value{{Name: "percent", Value: draw.Pick[int64](&s.stream, 5, 20, 50, 80)}}
	return true
}

func injectDrop(e *Engine, f *fault) func() {
	percent := int(f.setting("percent", 50, 1, 100))
	return changeLinks(e.linksOf(f, true), func(from, to *kernel.Machine, sign int) { from.Lose(to, sign*percent) })
}

// planReset picks two nodes that are connected.
func planReset(s *faultSource, step *model.Step) bool {
	if len(s.peers()) < 2 {
		return false
	}
	n := draw.Pick(&s.stream, s.targets()...)
	peers := slices.DeleteFunc(slices.Clone(s.peers()), func(other *node) bool { return !n.machine.ConnectedTo(other.machine) })
	switch step.Name = draw.Pick(&s.stream, "reset", "reset", "refuse", "ignore"); {
	case !n.machine.Listening() && step.Name != "reset", len(peers) == 0 && step.Name == "reset":
		return false
	case step.Name == "reset":
		step.Targets, step.For = []string{n.name, draw.Pick(&s.stream, peers...).machine.Host()}, 0
	default:
		step.Targets = []string{n.name}
	}
	return true
}

func injectReset(e *Engine, f *fault) func() {
	links := e.linksOf(f, false)
	switch f.Name {
	case "refuse":
		return changeLinks(links, func(to, from *kernel.Machine, sign int) { from.RefuseConnects(to, sign) })
	case "ignore":
		return changeLinks(links, func(to, from *kernel.Machine, sign int) { from.HangConnects(to, sign) })
	}
	if !slices.ContainsFunc(links, func(l [2]*node) bool { return l[0].machine.ConnectedTo(l[1].machine) }) {
		return nil
	}
	for _, l := range links {
		l[0].machine.ResetConnections(l[1].machine)
	}
	return func() {}
}
