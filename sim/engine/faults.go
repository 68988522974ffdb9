//go:build linux && (amd64 || arm64)

package engine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/seedsweep/seedsweep/sim/engine/draw"
	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

// A family is a kind of fault that a workload can ask for. docs/faults.md says what each may do.
type family struct {
	// name is the one in package sim, and counted the one in reports.
	name, counted string
	// steps are the names of its steps in a script.
	steps     []string
	byDefault bool
	// takesDown makes AtMost count the nodes that are down or paused, whoever did it.
	takesDown bool
	aims      bool
	// plan draws a fault's name, targets and settings, or returns false if none is possible now.
	plan func(s *faultSource, step *wire.Step) bool
	// inject starts a fault and returns what ends it, or nil if it found nothing to do.
	inject func(e *Engine, f *fault) (undo func())
}

var allFamilies []*family

func families() []*family {
	if allFamilies == nil {
		allFamilies = []*family{
			{name: "Partitions", counted: "partition", steps: []string{"partition", "cut"}, byDefault: true, aims: true, plan: planPartition, inject: injectPartition},
			{name: "Drops", counted: "drop", steps: []string{"drop"}, byDefault: true, plan: planDrop, inject: injectDrop},
			{name: "Crashes", counted: "crash", steps: []string{"crash"}, byDefault: true, takesDown: true, aims: true, plan: planOnNode, inject: injectDeath},
			{name: "Kills", counted: "kill", steps: []string{"kill"}, byDefault: true, takesDown: true, aims: true, plan: planOnNode, inject: injectDeath},
			{name: "Pauses", counted: "pause", steps: []string{"pause"}, byDefault: true, takesDown: true, aims: true, plan: planOnNode, inject: injectPause},
		}
	}
	return allFamilies
}

func familyNamed(name string) *family {
	return findFamily(func(f *family) bool { return f.name == name })
}

func familyOf(step string) *family {
	return findFamily(func(f *family) bool { return slices.Contains(f.steps, step) })
}

func findFamily(match func(*family) bool) *family {
	if i := slices.IndexFunc(families(), match); i >= 0 {
		return allFamilies[i]
	}
	return nil
}

// nodesNamed returns the nodes of a step's target, which is names joined by commas.
func (e *Engine) nodesNamed(target string) (nodes []*node) {
	for name := range strings.SplitSeq(target, ",") {
		i := slices.IndexFunc(e.nodes[1:], func(n *node) bool { return strings.EqualFold(n.name, name) })
		if i < 0 {
			e.giveUp("the reproducer names the node " + strconv.Quote(name) + ", which does not exist at that time")
		}
		nodes = append(nodes, e.nodes[1+i])
	}
	return nodes
}

func targetOf(nodes []*node) string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.name
	}
	slices.Sort(names)
	return strings.Join(names, ",")
}

// setting returns one of a fault's values, or the default if its step has none.
func (f *fault) setting(name string, fallback, lo, hi int64) int64 {
	for i := range f.Values {
		if v := &f.Values[i]; v.Name == name {
			v.Value, v.Lo, v.Hi = nearest(v.Value, lo, hi), lo, hi
			return v.Value
		}
	}
	return fallback
}

// planOnNode picks a node that is running.
func planOnNode(s *faultSource, step *wire.Step) bool {
	up := slices.DeleteFunc(slices.Clone(s.targets()), func(n *node) bool { return n.process.dead || n.process.paused })
	if len(up) == 0 {
		return false
	}
	step.Name, step.Targets = s.family.steps[0], []string{draw.Pick(&s.stream, up...).name}
	return true
}

// process returns the live process of the fault's node, or nil.
func (e *Engine) processOf(f *fault) *process {
	if p := e.nodesNamed(f.Targets[0])[0].process; !p.dead {
		return p
	}
	return nil
}

func injectDeath(e *Engine, f *fault) func() {
	p := e.processOf(f)
	if p == nil {
		return nil
	}
	if f.Name == "crash" {
		e.endProcess(p, powerLoss)
	} else {
		e.endProcess(p, killed)
	}
	return func() {
		if p.node.process == p && e.phase == testing { // unless the workload has restarted it
			e.bootNode(p.node)
		}
	}
}

func injectPause(e *Engine, f *fault) func() {
	p := e.processOf(f)
	if p == nil || p.paused {
		return nil
	}
	e.pause(p)
	return func() { e.resume(p) }
}

// planPartition parts some of the source's nodes from others.
func planPartition(s *faultSource, step *wire.Step) bool {
	own := slices.Clone(s.targets())
	if len(own) == 0 || len(s.engine.nodes) < 3 {
		return false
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
	step.Name, step.Targets = "partition", []string{targetOf(side), targetOf(rest)}
	if s.stream.OneIn(3) {
		step.Name = "cut"
		draw.Shuffle(&s.stream, step.Targets)
	}
	return true
}

// eachLink visits the links that a fault names: from its first target to its second, or to all
// other nodes, and back as well if twoWay.
func (e *Engine) eachLink(f *fault, twoWay bool, visit func(from, to *node)) {
	others := e.nodes[1:]
	if len(f.Targets) > 1 {
		others = e.nodesNamed(f.Targets[1])
	}
	for _, a := range e.nodesNamed(f.Targets[0]) {
		for _, b := range others {
			if a != b {
				if visit(a, b); twoWay {
					visit(b, a)
				}
			}
		}
	}
}

// changeLinks calls change with +1 for each of a fault's links, and returns what calls it with -1.
func (e *Engine) changeLinks(f *fault, twoWay bool, change func(from, to *node, sign int)) (undo func()) {
	var links [][2]*node
	e.eachLink(f, twoWay, func(from, to *node) {
		links = append(links, [2]*node{from, to})
		change(from, to, 1)
	})
	return func() {
		for _, l := range links {
			change(l[0], l[1], -1)
		}
	}
}

func injectPartition(e *Engine, f *fault) func() {
	return e.changeLinks(f, f.Name != "cut", func(from, to *node, sign int) { from.machine.Cut(to.machine, sign) })
}

func planDrop(s *faultSource, step *wire.Step) bool {
	if len(s.engine.nodes) < 3 {
		return false
	}
	step.Name, step.Targets = "drop", []string{draw.Pick(&s.stream, s.targets()...).name}
	step.Values = []wire.Value{{Name: "percent", Value: draw.Pick[int64](&s.stream, 5, 20, 50, 80)}}
	return true
}

func injectDrop(e *Engine, f *fault) func() {
	percent := int(f.setting("percent", 50, 1, 100))
	return e.changeLinks(f, true, func(from, to *node, sign int) { from.machine.Lose(to.machine, sign*percent) })
}
