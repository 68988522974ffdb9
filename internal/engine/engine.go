//go:build linux && (amd64 || arm64)

package engine

import (
	"slices"
	"strconv"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// An Engine is the state of the simulation. A process has one.
type Engine struct {
	runtime rt.Runtime
	counter *rt.Counter
	// callName names a system call, or returns "".
	callName func(number uintptr) string

	boot    wire.Boot
	region  wire.Region
	log     wire.Log
	request wire.Request
	// logStart is where the run's part of the log begins.
	logStart int64
	// booted is set once the process has a run to do.
	booted bool

	draws    draw.Source
	timeline clock.Timeline
	trace    trace.Recorder
	kernel   *kernel.Kernel

	// nodes starts with the workload's own.
	nodes []*node
	// reported holds the refusals and notes logged so far.
	reported []string
	trapped  trappedCalls

	tasks
	scheduler
	plainness
	pace
	locks
	verdict
	world
	script
	chaos
	goalState
	raceState
	variables
}

// running is the process's engine, for the hooks that are handed nothing.
var running *Engine

// Start makes the calling goroutine the first of the simulation, before any package is initialised.
// Initialisation and TestMain's preparations run once for a block of seeds, and each of its runs inherits them.
func Start(runtime rt.Runtime, counter *rt.Counter, host kernel.HostCall, callName func(uintptr) string) (rt.Engine, *rt.G) {
	e := &Engine{runtime: runtime, counter: counter, callName: callName}
	running, hostCall, e.detectsRaces = e, host, runtime.DetectsRaces()
	e.attach()
	e.request.Settings = model.DefaultSettings()
	e.boot = wire.DecodeBoot(e.region.Request())
	e.draws.Follow(model.Recipe{{Seed: draw.Key(e.boot.Block, "boot")}})
	e.trace.Start(&e.timeline, &e.draws, &e.log)
	e.kernel = kernel.New(e, &e.timeline, &e.draws, &e.trace, e.boot, host)
	home := e.addNode("", nil)
	e.startProcess(home)
	e.applySettings()
	e.idleNow()

	e.main = e.newTask(origin{name: "main", process: home.process})
	e.main.fromBoot = true
	e.giveTurn(e.main)
	bridge.Provide((*api)(e), e.refuseVersion)
	e.confine()
	return e, &e.main.G
}

// home returns the process of the workload's own node.
func (e *Engine) home() *process { return e.nodes[0].process }

func (e *Engine) refuseVersion(theirs int) {
	e.giveUp("the seedsweep in go.mod speaks version " + strconv.Itoa(theirs) + " of the engine's interface, and this explore speaks version " +
		strconv.Itoa(bridge.Version) + ": use the explore of the version that go.mod requires")
}

// Syscall implements rt.Engine.
func (e *Engine) Syscall(g *rt.G) bool {
	t := taskOf(g)
	if t.Dead && !t.inFileCall() {
		t.stuck, t.waitsOn = true, "IO wait"
		return true
	}
	if waits, served := e.processCall(t); served {
		return waits
	}
	if t.waitsOn = ""; !e.kernel.Serve(&t.thread) {
		return false
	}
	t.waitsOn = "IO wait"
	return true
}

// Random implements rt.Engine.
func (e *Engine) Random(g *rt.G, use rt.Use) uint64 {
	t := taskOf(g)
	switch {
	case use == rt.ForIdentity:
		t.identities++
		return draw.Mix(t.birthKey, t.identities)
	case t.Quiet > 0:
		// Counting from the last scheduling point keeps one muted stretch from disturbing the next.
		if at := e.pointsOf(t); t.asideAt != at {
			t.asideAt, t.asides = at, 0
		}
		t.asides++
		return e.draws.Aside(draw.Mix(draw.Mix(t.key, t.asideAt), t.asides))
	}
	return t.random[use].Bits()
}

// Refuse implements rt.Engine and kernel.Owner.
func (e *Engine) Refuse(what string) {
	if e.firstReport(what) {
		e.log.Refused(what)
	}
	e.trace.Event("refused", e.current.process.node.name, trace.Text("call", what))
}

// RefuseCall implements kernel.Owner.
func (e *Engine) RefuseCall(number uintptr) {
	name := e.callName(number)
	if name == "" {
		name = "system call " + strconv.Itoa(int(number))
	}
	if e.wasTrapped(number) {
		e.firstReport(name)
	}
	e.Refuse(name)
}

// note adds a line to the report.
func (e *Engine) note(text string) {
	if e.firstReport(text) {
		e.log.Note(text)
	}
}

// maxReports bounds the refusals and notes of one run.
const maxReports = 64

func (e *Engine) firstReport(text string) bool {
	if len(e.reported) == maxReports || slices.Contains(e.reported, text) {
		return false
	}
	e.reported = append(e.reported, text)
	return true
}
