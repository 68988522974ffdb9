//go:build linux && (amd64 || arm64)

package engine

import (
	"syscall"
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// hostCall makes a real system call. The hooks leave the engine this one way past them.
var hostCall kernel.HostCall

// hostMemory holds what real system calls point to: unlike a stack, it cannot move.
var hostMemory struct {
	bell, noName byte
	text         []byte
	status       uint32
	timer        [2]syscall.Timeval
	filter       syscall.SockFprog
}

func host(number, a1, a2, a3 uintptr) (result uintptr, err syscall.Errno) {
	for {
		result, errno := hostCall(number, a1, a2, a3, 0, 0, 0)
		if err = syscall.Errno(errno); err != syscall.EINTR {
			return result, err
		}
	}
}

func exitHost(status uintptr) { host(syscall.SYS_EXIT_GROUP, status, 0, 0) }

// attach maps the memory shared with the explorer.
func (e *Engine) attach() {
	address, errno := hostCall(syscall.SYS_MMAP, 0, wire.RegionSize, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED, wire.RegionFD, 0)
	if errno != 0 {
		println("this test binary was built by seedsweep and runs only under explore")
		exitHost(2)
	}
	e.region = unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), wire.RegionSize)
	e.log = wire.NewLog(e.region)
}

// serve waits for requests, and returns in a process that has a run to do. It allocates nothing
// between forks, so every run starts from the same heap.
func (e *Engine) serve() {
	header := e.region.Header()
	bell := uintptr(unsafe.Pointer(&hostMemory.bell))
	e.watchCPU(0)
	e.runtime.Rest()
	clear(e.runtime.Edges())
	if header.Debug { // Yama lets only an ancestor attach, unless told otherwise: see ptrace(2)
		host(syscall.SYS_PRCTL, syscall.PR_SET_PTRACER, ^uintptr(0), 0)
	}
	e.log.Summary(wire.Summary{}) // the boot has gone well
	for {
		host(syscall.SYS_WRITE, wire.DoneFD, bell, 1)
		if n, _ := host(syscall.SYS_READ, wire.StartFD, bell, 1); n != 1 {
			exitHost(0)
		}
		if !header.Fork {
			e.beginRun(0)
			return
		}
		for i := 0; i < wire.RunsOf(e.region.Request()) && e.log.Roomy(); i++ {
			if e.fork() {
				e.beginRun(i)
				return
			}
		}
	}
}

// fork returns true in a new process. In the old one it returns false, once that has ended.
func (e *Engine) fork() bool {
	header := e.region.Header()
	self := header.Child
	// The kernel stores the id before either goes on, so the explorer always watches the one that runs.
	child, err := host(syscall.SYS_CLONE, forkFlags, 0, uintptr(unsafe.Pointer(&header.Child)))
	if err != 0 {
		e.log.Error("cannot fork a run: ", err.Error())
		exitHost(2)
	}
	if child == 0 {
		host(syscall.SYS_PRCTL, syscall.PR_SET_PDEATHSIG, uintptr(syscall.SIGKILL), 0)
		return true
	}
	host(syscall.SYS_WAIT4, child, uintptr(unsafe.Pointer(&hostMemory.status)), 0)
	header.Child = self
	e.log.Exit(hostMemory.status)
	return false
}

// forkBranch is called where the first of the request's branches begins. It has another process take that
// one, and returns the next; or else this process takes it.
func (e *Engine) forkBranch() (next model.Segment, forked bool) {
	branches, end := e.request.Branches, e.log.Used()
	if len(branches) == 1 || !e.region.Header().Fork || !e.log.Roomy() {
		return next, false
	}
	if e.fork() {
		e.watchForHang() // a child inherits no timer
		return next, false
	}
	from := e.logStart
	e.logStart, e.request.Branches = e.log.Used(), branches[1:]
	e.log.Repeat(from, end)
	return branches[1], true
}

// beginRun starts the request's nth run.
func (e *Engine) beginRun(n int) {
	e.request = wire.DecodeRequest(e.region.Request())
	e.request.Noise[len(e.request.Noise)-1].Seed += uint64(n)
	if e.logStart = e.log.Used(); len(e.request.Branches) == 0 {
		e.draws.Follow(e.request.Noise)
	} else {
		e.draws.Follow(append(e.request.Noise, e.request.Branches[0]))
		e.draws.Defer = e.forkBranch
	}
	var log *wire.Log
	if e.request.Trace {
		log = &e.log
	}
	e.trace.Start(&e.timeline, &e.draws, log)
	e.booted, e.reported, e.hurried = true, nil, false
	e.start, e.startPoints, e.instants = e.timeline.Now, e.counter.Points, 0
	e.applySettings()
	e.inheritGoals()
	e.inheritVariables()
	e.inheritTrapped()
	e.loadScript()
	e.drawPolicy()
	e.loadExceptions()
	if e.request.StopAt > 0 {
		e.trace.OnEvent = e.stopAt
	}
	e.idleNow()
	e.giveTurn(e.current)
}

func (e *Engine) applySettings() {
	e.runtime.LimitMemory(e.request.Settings.Memory)
	e.watchForHang()
}

func (e *Engine) watchForHang() {
	if !e.region.Header().Debug {
		e.watchCPU(max(int64(e.request.Settings.Hang)/hangTicks, 1000))
	}
}

// watchCPU has SIGVTALRM sent each time the process has used so much CPU time of its own. A loaded
// host does not make that clock run faster.
func (e *Engine) watchCPU(interval int64) {
	const itimerVirtual = 1
	period := syscall.NsecToTimeval(interval)
	hostMemory.timer = [2]syscall.Timeval{period, period}
	host(syscall.SYS_SETITIMER, itimerVirtual, uintptr(unsafe.Pointer(&hostMemory.timer)), 0)
}
