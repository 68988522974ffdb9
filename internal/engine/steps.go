//go:build linux && (amd64 || arm64)

package engine

import (
	"math"
	"slices"
	"strconv"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
	"github.com/seedsweep/seedsweep/internal/engine/script"
)

// This file is the part of package sim that makes a run's steps: its actions, values and faults.

func (a *api) Repeat(most int, names []string, actions []func()) {
	e, t := a.enter()
	if most < 0 {
		e.misuse(t, "World.Repeat: the number of actions "+strconv.Itoa(most)+" is negative")
	}
	if len(names) == 0 && most > 0 {
		e.misuse(t, "World.Repeat was given no actions")
	}
	if t.caller == nil {
		t.caller = &script.Caller{Goroutine: t, Node: t.Process.Node}
	}
	outer := t.scope()
	r := e.script.Repeat(t.caller, outer.action, t == e.workload, most, names)
	for next := r.Next(); next != nil; next = r.Next() {
		t.Scope = scope{action: next, subtest: outer.subtest}
		e.chaos.ActionBegan(next.Left)
		choice, _ := slices.BinarySearch(names, next.Name)
		t.Leave()
		actions[choice]()
		e.enter()
		t.Scope = outer
	}
	r.End()
	t.Leave()
}

func (a *api) Int(name string, lo, hi int64) int64 {
	e, t := a.enter()
	defer t.Leave()
	if lo > hi {
		e.misuse(t, "sim.Int("+strconv.Quote(name)+"): the range "+strconv.FormatInt(lo, 10)+" to "+strconv.FormatInt(hi, 10)+" is backward")
	}
	return e.script.Int(e.asker(t, "sim.Int"), name, lo, hi)
}

func (a *api) Chance(name string, p float64) bool {
	e, t := a.enter()
	defer t.Leave()
	if math.IsNaN(p) || p < 0 || p > 1 {
		e.misuse(t, "sim.Chance("+strconv.Quote(name)+"): a probability is from 0 to 1")
	}
	return e.script.Chance(e.asker(t, "sim.Chance"), name, p)
}

func (e *Engine) asker(t *task, function string) script.Asker {
	if t.Observer {
		e.misuse(t, function+" was called from an invariant, which must make no draws")
	}
	e.sched.CountPoint()
	return script.Asker{Action: t.scope().action, Node: t.Process.Node, Stream: &t.Values}
}

func (a *api) Buggify(name string) bool {
	if t := a.sched.Current; t.Quiet > 0 || t.Dead || !a.booted || (*Engine)(a).isCalm(processOf(t.Process).node) {
		return false
	}
	e, t := a.enter()
	defer t.Leave()
	return e.script.Buggify(script.Asker{Node: t.Process.Node, Stream: &t.Random[rt.ForProgram]}, name)
}

func (a *api) Chaos(faults []bridge.Fault) {
	a.listUpgrades(faults)
	e, t := a.enter()
	defer t.Leave()
	call, problem := e.chaos.Start(faults)
	if problem != "" {
		e.misuse(t, "World.Chaos: "+problem)
	}
	e.calmed = false
	e.script.BeginCall(call)
}

// listUpgrades asks the workload which programs each node of World.Start may be upgraded to.
func (a *api) listUpgrades(faults []bridge.Fault) {
	for _, f := range faults {
		for _, n := range a.nodes {
			if f.To == nil || n.program == nil {
				continue
			}
			programs := f.To(n.name)
			e, t := a.enter()
			n.upgrades = nil
			for _, p := range programs {
				n.upgrades = append(n.upgrades, e.checkProgram(p))
			}
			t.Leave()
		}
	}
}

// DiskBusy implements kernel.Owner.
func (e *Engine) DiskBusy(m *kernel.Machine, file *disk.Inode, duration int64) {
	e.chaos.DiskBusy(m, duration)
	e.script.DiskBusy(m, file, duration)
}
