//go:build linux && (amd64 || arm64)

package engine

import (
	"strconv"
	"strings"

	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

// This file is what the hooks in package testing call.

// tested is what the engine knows of the test.
type tested struct {
	// started is set once the requested test has, and testsDone once package testing is through.
	started, skipped, testsDone bool
}

// said is a message to a testing.T, with its format if it had one.
type said struct {
	format, message string
	reported        bool
}

// Serve announces the binary's tests, and returns the name of the one to run in a process of its own.
func Serve(tests []string) string {
	t := running.enter()
	defer t.leave()
	e := running
	if !e.booted {
		for _, name := range tests {
			e.log.Test(name)
		}
		e.eachTask(func(t *task) { t.fromBoot = true })
		e.serve()
	}
	return e.request.Test
}

// Selected tells whether a test is the requested one, above it or below it.
func Selected(name string) bool {
	return within(name, running.request.Test) || within(running.request.Test, name)
}

func within(name, outer string) bool {
	rest, ok := strings.CutPrefix(name, outer)
	return ok && (rest == "" || rest[0] == '/')
}

// TestStarted is called on a test's own goroutine.
func TestStarted(name string) {
	e := running
	if name == e.request.Test {
		e.started = true
		e.current.place.name = "test"
		if e.plainSchedule { // its exceptions go by this name
			e.setLimit(e.current)
		}
	}
}

// Formatting and Logged keep a message, in case the test fails or skips itself next.
func Formatting(format string) { running.current.said = said{format: format} }

// Logged: see Formatting.
func Logged(message string) {
	s := &running.current.said
	if s.message != "" {
		s.format = ""
	}
	s.message, s.reported = message, false
}

// TestFailing is called before a test is marked as failed. The run goes on, so that its output is whole.
func TestFailing(name string) {
	t := running.enter()
	defer t.leave()
	message := strings.TrimSpace(t.said.message)
	if message == "" {
		message = "the test failed without a message"
	}
	if sub, ok := strings.CutPrefix(name, running.request.Test+"/"); ok {
		message = sub + ": " + message
	}
	if !t.said.reported { // marking a subtest marks its parents too
		t.said.reported = true
		running.logFailure(wire.TestFailed, t.said.format, message, t)
	}
}

// TestSkipping is called before a test is marked as skipped.
func TestSkipping(name string) {
	e := running
	t := e.enter()
	defer t.leave()
	if !within(e.request.Test, name) {
		e.note("skipped: " + name)
	} else if !e.skipped {
		e.skipped = true
		e.log.Skip(strings.TrimSpace(t.said.message))
	}
}

// TestsDone is called when package testing has run the test.
func TestsDone() { running.testsDone = true }

// testExits judges the exit of the test binary itself.
func (e *Engine) testExits(t *task, status int) {
	if e.racing {
		e.judgeRaces()
	}
	switch {
	case !e.booted && status == 0:
		e.finish()
	case !e.testsDone:
		e.logFailure(wire.Exit, "", "os.Exit("+strconv.Itoa(status)+") was called before the test had finished", t)
		e.endEarly()
		return
	case status != 0 && !e.failed:
		e.logFailure(wire.Exit, "", "the test binary exited with status "+strconv.Itoa(status), t)
	case !e.started && !e.skipped:
		e.giveUp("no test is named " + e.request.Test)
	}
	e.logUnjoined()
	if e.failed || !e.request.Settings.Leaks || e.request.Mode != wire.Run {
		e.finish()
	}
	e.phase = draining
	for _, n := range e.nodes[1:] {
		e.endProcess(n.process, killed)
	}
}
