//go:build linux && (amd64 || arm64)

package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/model"
)

// A family is a kind of fault that a workload can ask for. docs/faults.md says what each may do.
type family struct {
	// name is the one in package sim, and counted the one in reports.
	name, counted string
	// steps are the names of its steps in a script.
	steps     []string
	byDefault bool
	// onLinks is set for the faults of the network, which also reach the workload's links.
	onLinks bool
	// takesDown makes AtMost count the nodes that are down or paused, whoever did it.
	takesDown bool
	// aims lets it strike just after an action has begun, and aimsAtDisk during a disk operation too.
	aims, aimsAtDisk bool
	// countsItself is set if its faults are counted only when they meet an operation.
	countsItself bool
	// follows lets it strike a node because a goroutine there is stalled. Its plan must heed the source's victim.
	follows bool
	// plan draws a fault's name, targets and settings, or returns false if none is possible now.
	plan func(s *faultSource, step *model.Step) bool
	// inject starts a fault and returns what ends it, or nil if it found nothing to do.
	// Stalls have none: they lie in wait instead.
	inject func(e *Engine, f *fault) (undo func())
}

var allFamilies []*family

func families() []*family {
	if allFamilies == nil {
		allFamilies = []*family{
			{name: "Partitions", counted: "partition", steps: []string{"partition", "cut", "clog", "flap"}, byDefault: true, onLinks: true, aims: true, follows: true, plan: planPartition, inject: injectPartition},
			{name: "Drops", counted: "drop", steps: []string{"drop"}, byDefault: true, onLinks: true, plan: planDrop, inject: injectDrop},
			{name: "Resets", counted: "reset", steps: []string{"reset", "refuse", "ignore"}, byDefault: true, onLinks: true, aims: true, plan: planReset, inject: injectReset},
			{name: "Crashes", counted: "crash", steps: []string{"crash"}, byDefault: true, takesDown: true, aims: true, aimsAtDisk: true, plan: planOnNode, inject: injectDeath},
			{name: "Kills", counted: "kill", steps: []string{"kill"}, byDefault: true, takesDown: true, aims: true, aimsAtDisk: true, plan: planOnNode, inject: injectDeath},
			{name: "Pauses", counted: "pause", steps: []string{"pause"}, byDefault: true, takesDown: true, aims: true, plan: planOnNode, inject: injectPause},
			{name: "Stalls", counted: "stall", steps: []string{"stall"}, byDefault: true, aims: true, plan: planStall},
			{name: "ClockSkew", counted: "skew", steps: []string{"skew"}, byDefault: true, plan: planSkew, inject: injectSkew},
			diskFamily("DiskErrors", "disk error", kernel.WriteErrors, kernel.SyncErrors, kernel.SyncErrors, kernel.ReadErrors, kernel.ShortWrites, kernel.StuckDisk),
			diskFamily("DiskFull", "disk full", kernel.FullDisk),
			diskFamily("Corruption", "corruption", "flip", "flip", kernel.LostWrites, kernel.MisdirectedWrites),
		}
	}
	return allFamilies
}

// diskFamily makes a family whose faults are drawn evenly from a list.
func diskFamily(name, counted string, troubles ...kernel.Trouble) *family {
	f := &family{name: name, counted: counted, aims: true, aimsAtDisk: true, countsItself: true, plan: planTrouble, inject: injectTrouble}
	for _, trouble := range troubles {
		f.steps = append(f.steps, string(trouble))
	}
	return f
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
		i := slices.IndexFunc(e.nodes, func(n *node) bool { return strings.EqualFold(n.machine.Host(), name) })
		if i < 0 {
			e.misfit("names the node " + strconv.Quote(name) + ", which does not exist at that time")
		}
		nodes = append(nodes, e.nodes[i])
	}
	return nodes
}

func targetOf(nodes []*node) string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.machine.Host()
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
func planOnNode(s *faultSource, step *model.Step) bool {
	up := slices.DeleteFunc(slices.Clone(s.targets()), func(n *node) bool { return n.process.dead || n.process.paused })
	if len(up) == 0 {
		return false
	}
	if slices.Contains(up, s.mark) {
		up = []*node{s.mark}
	}
	step.Name, step.Targets = s.family.steps[0], []string{draw.Pick(&s.stream, up...).name}
	return true
}

// processOf returns the live process of the fault's node, or nil.
func (e *Engine) processOf(f *fault) *process {
	if p := e.nodesNamed(f.Targets[0])[0].process; !p.dead {
		return p
	}
	return nil
}

func injectDeath(e *Engine, f *fault) func() {
	p := e.processOf(f)
	if p == nil || p.node.pausedByHand { // its restart would undo the pause
		return nil
	}
	if f.Name == "crash" {
		e.endProcess(p, powerLoss)
		f.Damage = e.damageDisk(p.node, &damageSite{scripted: f.Damage}, uint64(f.At))
	} else {
		e.endProcess(p, killed)
	}
	return func() {
		if p.node.process == p && !p.node.downByHand && e.phase == testing { // unless the workload has taken over
			paused := p.node.pausedByHand
			e.bootNode(p.node)
			if paused {
				p.node.pausedByHand = true
				e.pause(p.node.process)
			}
		}
	}
}

func injectPause(e *Engine, f *fault) func() {
	p := e.processOf(f)
	if p == nil || p.paused {
		return nil
	}
	e.pause(p)
	p.node.pausedBy = f
	return func() {
		if p.node.pausedBy == f && !p.node.pausedByHand {
			e.resume(p)
		}
	}
}

// defaultSkew is how far apart clocks may be if the workload does not say.
const defaultSkew = 20 * time.Second

// skewBound returns how far one clock may be from true time, so that no two differ by more than Within.
func (s *faultSource) skewBound() int64 { return int64(cmp.Or(s.Within, defaultSkew) / 2) }

func planSkew(s *faultSource, step *model.Step) bool {
	steady := slices.DeleteFunc(slices.Clone(s.targets()), func(n *node) bool { return n.skewed })
	if len(steady) == 0 {
		return false
	}
	step.Name, step.Targets = "skew", []string{draw.Pick(&s.stream, steady...).name}
	bound := max(1, s.skewBound()/int64(time.Microsecond))
	jump := draw.Pick(&s.stream, s.stream.Scale(1, bound), s.stream.Between(0, bound))
	drift := draw.Pick[int64](&s.stream, 0, 0, 500, s.stream.Scale(500, maxDrift))
	step.Values = []model.Value{
		{Name: "jump_us", Value: draw.Pick(&s.stream, jump, -jump)},
		{Name: "drift_ppm", Value: draw.Pick(&s.stream, drift, -drift)},
	}
	return true
}

// maxDrift is in parts per million. adjtimex(2) lets a clock be slewed twice as hard.
const maxDrift = 50_000

// injectSkew steps a node's wall clock and changes its rate. At the end, the wall clock is stepped back.
func injectSkew(e *Engine, f *fault) func() {
	n := e.nodesNamed(f.Targets[0])[0]
	if n.skewed {
		return nil
	}
	bound := f.source.skewBound() / int64(time.Microsecond)
	jump := f.setting("jump_us", 0, -bound, bound)
	room := min(maxDrift, (bound-max(jump, -jump))*1000/(f.For.Milliseconds()+2))
	drift := f.setting("drift_ppm", 0, -room, room)
	c := &n.machine.Clock
	n.skewed = true
	c.Jump(jump * int64(time.Microsecond))
	c.Drift(e.timeline.Now, drift)
	return func() {
		n.skewed = false
		c.Drift(e.timeline.Now, -drift)
		c.Jump(-c.Skew(e.timeline.Now))
	}
}
