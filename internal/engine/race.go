//go:build linux && (amd64 || arm64)

package engine

import (
	"strings"
	"syscall"
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/model"
)

// The race detector knows nothing of turns, so taking them orders nothing. The engine adds just the
// order that package sim promises: whoever has waited for a node or job has seen what it did.
// Invariants read everything without locks, so the detector is blind while they run.

type raceState struct {
	detectsRaces bool
	// racing is set once the detector has begun a report.
	racing bool
	// capturing tells that standard error is a file in memory, read up to raceRead.
	capturing bool
	raceRead  uintptr
}

// observe orders all that a node has done before what t does next.
func (e *Engine) observe(t *task, n *node) {
	if e.detectsRaces {
		e.runtime.Observe(&t.G, unsafe.Pointer(n))
	}
}

func (e *Engine) observeAll(t *task) {
	if e.detectsRaces {
		for _, n := range e.nodes {
			e.observe(t, n)
		}
	}
}

// Racing implements rt.Engine.
func (e *Engine) Racing() {
	if !e.capturing && e.booted {
		e.capturing = true
		file, _ := host(kernel.SysMemfdCreate, uintptr(unsafe.Pointer(&hostMemory.noName)), 0, 0)
		host(syscall.SYS_DUP3, file, uintptr(syscall.Stderr), 0)
	}
	e.racing = e.booted
}

// judgeRaces fails the run for the first new report that is about the program, and tells whether it did.
// It waits for the end of the turn, so that a report about the engine changes nothing in the run.
func (e *Engine) judgeRaces() bool {
	e.racing = false
	end, _ := host(syscall.SYS_LSEEK, uintptr(syscall.Stderr), 0, 1)
	if end <= e.raceRead {
		return false
	}
	hostMemory.text = make([]byte, end-e.raceRead)
	hostCall(syscall.SYS_PREAD64, uintptr(syscall.Stderr), uintptr(unsafe.Pointer(&hostMemory.text[0])), end-e.raceRead, e.raceRead, 0, 0)
	e.raceRead = end
	for _, report := range strings.Split(string(hostMemory.text), "WARNING: DATA RACE\n")[1:] {
		parts := strings.Split(report, "\n\n")
		if len(parts) < 2 {
			continue
		}
		now, before := parseAccess(parts[0]), parseAccess(parts[1])
		if !byEngine(now) && !byEngine(before) && e.logFailure(model.Race, "", "a "+now.State+" and a "+before.State+" of the same memory are not ordered", nil) {
			now.Goroutine = e.current.place.String()
			e.logAccess(now)
			e.logAccess(before)
			return true
		}
	}
	return false
}

func (e *Engine) logAccess(access model.Stack) {
	e.log.Stack(access)
	for _, f := range access.Frames {
		e.log.Frame(f.Function, f.File, f.Line)
	}
}

// parseAccess reads a heading such as "Previous write at 0x1 by goroutine 7:", and two lines for each frame.
func parseAccess(text string) model.Stack {
	lines := strings.Split(text, "\n")
	what, _, _ := strings.Cut(lines[0], " at ")
	access := model.Stack{Goroutine: "another", State: strings.ToLower(what)}
	for lines = lines[1:]; len(lines) >= 2; lines = lines[2:] {
		place, _, _ := strings.Cut(strings.TrimSpace(lines[1]), " +0x")
		colon := max(0, strings.LastIndexByte(place, ':'))
		frame := model.Frame{Function: strings.TrimSuffix(strings.TrimSpace(lines[0]), "()"), File: place[:colon]}
		for _, digit := range strings.TrimPrefix(place[colon:], ":") {
			frame.Line = 10*frame.Line + int(digit-'0')
		}
		access.Frames = append(access.Frames, frame)
	}
	return access
}

// byEngine tells an access to the engine's own memory. The engine is not instrumented, but its maps and
// the packages that it calls are.
func byEngine(access model.Stack) bool {
	for _, f := range access.Frames {
		switch root, _, _ := strings.Cut(f.File, "/"); root {
		case "seedsweep":
			return true
		case "runtime", "internal", "bytes", "cmp", "maps", "math", "path", "slices", "sort", "strconv", "strings", "syscall", "time", "unicode":
		default:
			return false
		}
	}
	return false
}
