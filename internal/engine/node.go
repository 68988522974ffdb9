//go:build linux && (amd64 || arm64)

package engine

import (
	"strconv"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
)

// gracePeriod is how long Stop waits for boot to return.
const gracePeriod = 10 * time.Second

// A node is a machine and the program that it boots.
type node struct {
	// name is empty for the workload's own node.
	name    string
	machine *kernel.Machine
	boot    func(register func(cancel func()))
	// process is the latest, dead or alive.
	process *process
	// skewed is set while a ClockSkew fault is on it.
	skewed bool
	// downByHand and pausedByHand are set while the workload wants the node so, which no fault's end undoes.
	downByHand, pausedByHand bool
	// pausedBy is the last fault that paused it.
	pausedBy *fault
}

func (e *Engine) addNode(name string, boot func(func(func()))) *node {
	n := &node{name: name, machine: e.kernel.AddMachine(name), boot: boot}
	e.nodes = append(e.nodes, n)
	return n
}

func (e *Engine) bootNode(n *node) {
	kind := "node_restarted"
	if n.process == nil {
		kind = "node_started"
	}
	e.trace.Event(kind, n.name)
	n.downByHand, n.pausedByHand = false, false
	p := e.startProcess(n)
	o := e.named(n.name, p)
	p.booter = e.spawn(&o, func() { n.boot(func(cancel func()) { p.cancel = cancel }) })
	e.observe(p.booter, n)
	e.observe(p.booter, e.nodes[0])
	e.booting = append(e.booting, p)
	e.watchBoot()
}

func (e *Engine) pause(p *process) {
	if !p.dead && !p.paused {
		p.paused, e.lockNews = true, true
		e.trace.Event("node_paused", p.node.name)
	}
}

func (e *Engine) resume(p *process) {
	if p.paused {
		p.paused, p.node.pausedByHand = false, false
		e.trace.Event("node_resumed", p.node.name)
		for t := p.oldest; t != nil; t = t.newer {
			e.release(t)
		}
	}
}

// nameProblem says why a node cannot have a name, or returns "".
func (e *Engine) nameProblem(name string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	_, taken := e.kernel.Resolve(name)
	switch {
	case name == "" || len(name) > 63 || strings.Trim(name, letters+"0123456789-_.") != "" || strings.HasSuffix(name, "."):
		return "it is a host name, so it takes 1 to 63 letters, digits, hyphens, underscores and inner dots"
	case taken || strings.EqualFold(name, "localhost"):
		return "that host name is taken"
	case len(e.nodes) == kernel.MaxMachines:
		return "there are too many nodes"
	}
	return ""
}

// Node lets the new node run until it first blocks, so that it is listening by the time anyone dials it.
func (a *api) Node(name string, boot func(register func(cancel func()))) int {
	e, t := a.enter()
	defer t.leave()
	if problem := e.nameProblem(name); problem != "" {
		e.misuse(t, "cannot add a node named "+strconv.Quote(name)+": "+problem)
	}
	id := len(e.nodes)
	e.bootNode(e.addNode(name, boot))
	e.letOthersRun(t)
	return id
}

func (a *api) Do(id int, f func()) bool {
	e, t := a.enter()
	defer t.leave()
	p := e.nodes[id].process
	for !p.up && !p.dead && t.process != p {
		p.watchers.wait(t, "Node.Do")
	}
	if p.dead {
		return false
	}
	o := t.childOrigin()
	o.process = p
	j := e.startJob(&o, f)
	e.observe(j.task, p.node) // it may use what boot has set up
	j.await(t, "Node.Do")
	return j.outcome == returned
}

func (a *api) Crash(id int) {
	e, t := a.enter()
	defer t.leave()
	e.nodes[id].downByHand = true
	e.crashByHand(t, e.nodes[id])
	e.observe(t, e.nodes[id])
}

func (a *api) Kill(id int) {
	e, t := a.enter()
	defer t.leave()
	e.nodes[id].downByHand = true
	e.endProcess(e.nodes[id].process, killed)
	e.observe(t, e.nodes[id])
}

func (a *api) Wipe(id int) {
	e, t := a.enter()
	defer t.leave()
	n := e.nodes[id]
	n.downByHand = true
	e.endProcess(n.process, powerLoss)
	e.observe(t, n)
	n.machine.Wipe()
	e.trace.Event("node_wiped", n.name)
}

func (a *api) Stop(id int) bool {
	e, t := a.enter()
	defer t.leave()
	p := e.nodes[id].process
	p.node.downByHand = true
	if p.dead {
		return false
	}
	e.trace.Event("node_stopping", p.node.name)
	e.tellToStop(p, true)
	e.letOthersRun(t) // those that boot left behind get to hear of it too
	e.timeline.Schedule(&t.alarm, clock.Add(e.timeline.Now, int64(gracePeriod)))
	for p.booter != nil && !p.dead && t.alarm.Scheduled() {
		p.watchers.wait(t, "Node.Stop")
	}
	p.watchers.remove(t)
	e.timeline.Cancel(&t.alarm)
	graceful := p.booter == nil || p.exited
	if graceful {
		e.endProcess(p, "stopped")
	} else {
		e.endProcess(p, killed)
	}
	e.observe(t, p.node)
	return graceful
}

func (a *api) Restart(id int) {
	e, t := a.enter()
	defer t.leave()
	e.endProcess(e.nodes[id].process, killed)
	e.bootNode(e.nodes[id])
	e.letOthersRun(t)
}

func (a *api) Pause(id int) {
	e, t := a.enter()
	defer t.leave()
	e.pause(e.nodes[id].process)
	e.nodes[id].pausedByHand = true
	e.observe(t, e.nodes[id])
}

func (a *api) Resume(id int) {
	e, t := a.enter()
	defer t.leave()
	e.nodes[id].pausedByHand = false
	e.resume(e.nodes[id].process)
}

func (a *api) Alive(id int) bool { return !a.nodes[id].process.dead }

func (a *api) Cut(from, to int, cut bool) {
	e, t := a.enter()
	defer t.leave()
	e.cutByHand(from, to, cut)
}

func (e *Engine) cutByHand(from, to int, cut bool) {
	ends := func(id int) []*node {
		if id == bridge.Everyone {
			return e.nodes[1:]
		}
		return e.nodes[id : id+1]
	}
	kind := "link_healed"
	if cut {
		kind = "link_cut"
	}
	for _, a := range ends(from) {
		for _, b := range ends(to) {
			if a != b && a.machine.CutByHand(b.machine, cut) {
				e.trace.Event(kind, "", trace.Text("from", a.name), trace.Text("to", b.name))
			}
		}
	}
}

func (a *api) SetLink(link bridge.Link) {
	e, t := a.enter()
	defer t.leave()
	for _, rate := range [...]float64{link.Drop, link.Reorder, link.Duplicate} {
		if !(rate >= 0 && rate <= 1) {
			e.misuse(t, "SetLink: Drop, Reorder and Duplicate are probabilities, from 0 to 1")
		}
	}
	if link.MinDelay < 0 || link.MaxDelay != 0 && link.MaxDelay < link.MinDelay {
		e.misuse(t, "SetLink: the delays must satisfy 0 <= MinDelay <= MaxDelay")
	}
	e.kernel.SetConditions(kernel.Conditions(link))
}
