//go:build linux && (amd64 || arm64)

package engine

import (
	"strconv"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
	"github.com/seedsweep/seedsweep/internal/engine/chaos"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/host"
	"github.com/seedsweep/seedsweep/internal/engine/invariant"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
	"github.com/seedsweep/seedsweep/internal/engine/sched"
	"github.com/seedsweep/seedsweep/internal/engine/script"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// An Engine is the state of the simulation. A process has one.
type Engine struct {
	runtime rt.Runtime
	host    *host.Host
	boot    wire.Boot
	request wire.Request
	// booted is set once the process has a run to do, and logStart is where that run's part of the log begins.
	booted   bool
	logStart int64

	draws      draw.Source
	trace      trace.Recorder
	sched      sched.Scheduler
	script     script.Script
	chaos      chaos.Chaos
	kernel     *kernel.Kernel
	invariants invariant.Checker

	world
	verdict
	jobs      sched.Jobs
	programs  programs
	reports   reports
	goals     goals
	globals   globals
	variables variables
	heap      heapState
}

// startTest makes the calling goroutine the first of the simulation, before any package is initialised.
// Initialisation and TestMain's preparations run once for a block of seeds, and each of its runs inherits them.
func startTest(runtime rt.Runtime, counter *rt.Counter, h *host.Host, callName func(uintptr) string) (*Engine, rt.Scheduler, *rt.G) {
	e := &Engine{runtime: runtime, host: h}
	e.jobs = sched.Jobs{Scheduler: &e.sched, Panics: e}
	e.reports = reports{log: &e.host.Log, callName: callName}
	e.request.Settings = model.DefaultSettings()
	e.boot = wire.DecodeBoot(e.host.Region.Request())
	e.draws.Follow(model.Recipe{{Seed: draw.Key(e.boot.Block, "boot")}})
	e.trace.Start(&e.sched.Timeline, &e.draws, &e.host.Log)
	e.sched.Init(runtime, counter, (*surroundings)(e), &e.draws, &e.trace)
	e.sched.Lead((*surroundings)(e))
	e.kernel = kernel.New(e, &e.sched.Timeline, &e.draws, &e.trace, e.boot, h.Call)
	e.sched.BeforeMove = e.kernel.TimePasses
	e.kernel.Arena, e.kernel.Booting = &h.Arena, true
	e.beginParts()
	main := e.sched.Adopt(sched.Origin{Name: "main", Process: &e.startProcess(e.addNode("", true)).Process, FromBoot: true})
	bridge.Provide((*api)(e), e.refuseVersion)
	e.host.Confine(runtime.OwnCode())
	return e, &e.sched, &main.G
}

// beginParts gives the parts the request, which for the boot is empty.
func (e *Engine) beginParts() {
	timeline := &e.sched.Timeline
	e.script.Begin(script.Run{Start: timeline.Now, Draws: &e.draws, Trace: &e.trace, Log: &e.host.Log, Injector: &e.chaos, GiveUp: e.giveUp}, &e.request)
	e.script.FixDelays(e.kernel, &e.request)
	e.chaos.Begin(chaos.Run{
		Timeline: timeline, MoveTo: e.sched.MoveTo, Draws: &e.draws, Trace: &e.trace, Log: &e.host.Log,
		Kernel: e.kernel, Script: &e.script, Audit: e.request.Audit, Harsh: e.request.Noise.Harsh(),
	})
	e.kernel.SetStrictDisks(e.request.Settings.Disk == model.StrictDisk)
	e.watchHeap()
	e.host.WatchForHang(e.request.Settings.Hang)
}

func (e *Engine) refuseVersion(theirs int) {
	e.giveUp("the seedsweep in go.mod speaks version " + strconv.Itoa(theirs) + " of the engine's interface, and this explore speaks version " +
		strconv.Itoa(bridge.Version) + ": use the explore of the version that go.mod requires")
}

// serve ends the boot, and returns in a process that has a run to do.
func (e *Engine) serve() {
	e.runtime.Rest()
	clear(e.runtime.Edges())
	e.beginRun(e.host.Serve())
}

// beginRun starts the request's nth run.
func (e *Engine) beginRun(n int) {
	r := &e.request
	*r = wire.DecodeRequest(e.host.Region.Request())
	r.Noise[len(r.Noise)-1].Seed += uint64(n)
	e.booted, e.kernel.Booting, e.logStart = true, false, e.host.Log.Used()
	if len(r.Branches) == 0 {
		e.draws.Follow(r.Noise)
	} else {
		e.draws.Follow(append(r.Noise, r.Branches[0]))
		e.draws.Defer = e.forkBranch
	}
	var log *wire.Log
	if r.Trace {
		log = &e.host.Log
	}
	e.trace.Start(&e.sched.Timeline, &e.draws, log)
	e.trace.Captures = r.Trace && r.Capture
	if r.Signs {
		e.trace.LogSigns(&e.host.Log)
	}
	e.host.Log.SetWindow(r.Window)
	if r.StopAt > 0 {
		e.trace.OnEvent = e.stopAt
	}
	e.beginParts()
	e.inheritGoals()
	e.inheritVariables()
	e.reports.inherit()
	e.sched.Begin(sched.PlanOf(r, &e.host.Log))
}

// forkBranch is called where the first of the request's branches begins. It has another process take that
// one, and returns the next; or else this process takes it.
func (e *Engine) forkBranch() (next model.Segment, forked bool) {
	log := &e.host.Log
	branches, end := e.request.Branches, log.Used()
	if len(branches) == 1 || !e.host.Region.Header().Fork || !log.Roomy() {
		return next, false
	}
	if e.host.Fork() {
		e.host.WatchForHang(e.request.Settings.Hang)
		return next, false
	}
	from := e.logStart
	e.logStart, e.request.Branches = log.Used(), branches[1:]
	log.Repeat(from, end)
	return branches[1], true
}
