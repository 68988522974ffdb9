//go:build linux && (amd64 || arm64)

package engine

import (
	"slices"

	"github.com/seedsweep/seedsweep/internal/engine/sched"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A node of World.Node that changes a package variable leaves the change to its next life, which no real machine
// would. A request may name the variables to watch for that.

// globals is the state of that watch.
type globals struct {
	// last holds the variables' hashes at the last switch between processes, of which switches have been followed.
	last     []uint64
	switches int
	changers []changer
	// sharedDeath is set once a node of World.Node has died.
	sharedDeath bool
}

// A changer is who has been seen to change a variable.
type changer uint8

const (
	nobody changer = iota
	onlyWorkload
	someNode
)

// maxSwitches bounds the cost of telling who changes a variable.
const maxSwitches = 4000

func (e *Engine) hashGlobal(i int) uint64 {
	base, _ := e.runtime.Constants()
	s := e.request.Watch[i]
	return e.runtime.HashReachable(base+uintptr(s.Offset), uintptr(s.Size))
}

// watchGlobals is called when a node of World.Node boots.
func (e *Engine) watchGlobals(p *process) {
	for i := range e.request.Watch {
		p.globalsAtBoot = append(p.globalsAtBoot, e.hashGlobal(i))
	}
	if g, count := &e.globals, len(e.request.Watch); count > 0 && g.changers == nil {
		g.last, g.changers = slices.Clone(p.globalsAtBoot), make([]changer, count)
		if count <= wire.MaxAttributed {
			e.sched.LeavingProcess = e.attributeGlobals
		}
	}
}

// attributeGlobals puts what has changed since the last switch down to the process that has been running.
func (e *Engine) attributeGlobals(ran *sched.Process) {
	g, by := &e.globals, someNode
	if ran == &e.home().Process {
		by = onlyWorkload
	}
	for i, known := range g.changers {
		if known == someNode {
			continue
		}
		if hash := e.hashGlobal(i); hash != g.last[i] {
			g.last[i], g.changers[i] = hash, by
		}
	}
	g.switches++
	if g.switches == maxSwitches {
		e.sched.LeavingProcess = nil
	}
}

// logGlobals is called when a node of World.Node dies.
func (e *Engine) logGlobals(p *process) {
	if e.over || e.phase != testing {
		return
	}
	e.globals.sharedDeath = true
	e.countDeath()
	if e.sched.LeavingProcess != nil {
		e.attributeGlobals(e.sched.Current.Process)
	}
	for i, atBoot := range p.globalsAtBoot {
		if e.globals.changers[i] != onlyWorkload && e.hashGlobal(i) != atBoot {
			e.host.Log.Changed(i)
		}
	}
}
