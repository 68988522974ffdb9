//go:build linux && (amd64 || arm64)

package engine

import (
	"cmp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/rt"
	"github.com/seedsweep/seedsweep/internal/engine/sched"
	"github.com/seedsweep/seedsweep/internal/engine/stop"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A phase is how far along a run is.
type phase uint8

const (
	testing phase = iota
	// draining follows the test's end under Settings.Leaks: goroutines get the time to finish.
	draining
	// lastCheck follows a failure: everything is dead but the invariants, which run once more.
	lastCheck
)

// maxLater bounds the failures that are logged after the first unexpected one.
const maxLater = 32

type verdict struct {
	phase phase
	// failed is set once a failure is logged, and surprised once that was not an expected one. Any other
	// but an invariant's is then logged as a later one, since it is likely to follow from that.
	failed, surprised bool
	expected          []string
	later             int
	// fastForwarded tells that time had been, at the first failure.
	fastForwarded bool
	jobPanics     []*jobPanic
	tested
}

func (e *Engine) logWholeStack(stack model.Stack) {
	e.host.Log.Stack(stack)
	for _, f := range stack.Frames {
		e.host.Log.Frame(f.Function, f.File, f.Line)
	}
}

// logFailure logs a failure, and tells whether it did.
func (e *Engine) logFailure(kind model.Kind, name, message string, guilty *task) bool {
	f := model.Failure{Kind: kind, Name: name, Message: message}
	if guilty != nil && name == "" {
		f.Subtest = guilty.scope().subtest
	} else if kind == model.Deadlock || kind == model.Timeout {
		for t := range e.tasks {
			f.Subtest = cmp.Or(t.scope().subtest, f.Subtest) // the newest
		}
	}
	return e.logAny(f, guilty)
}

func (e *Engine) logAny(f model.Failure, guilty *task) bool {
	later := e.surprised && f.Kind != model.Invariant
	if later && e.later == maxLater {
		return false
	}
	if !e.failed {
		e.fastForwarded = e.sched.FastForwarded
		for t := range e.tasks {
			if t.caller != nil {
				e.script.RecordGap(t.caller)
			}
		}
	}
	e.failed = true
	e.surprised = e.surprised || !slices.ContainsFunc(e.expected, func(text string) bool { return strings.Contains(f.Message, text) })
	node := ""
	if guilty != nil {
		node = guilty.Process.Node
	}
	if later {
		e.later++
	} else {
		e.trace.Event("failure", node, trace.Text("kind", string(f.Kind)), trace.Text("name", f.Name))
	}
	e.host.Log.Failure(f, later)
	switch {
	case guilty == nil || guilty.Ended():
	case guilty.program != nil:
		guilty.program.proxy.LogCurrentStack()
	default:
		e.sched.LogStack(&e.host.Log, &guilty.Task, guilty.Name())
	}
	return true
}

// fail ends the run because of the calling task.
func (e *Engine) fail(t *task, kind model.Kind, name, message string) {
	e.logFailure(kind, name, message, t)
	e.endEarly()
	t.Freeze()
}

// failAll ends the run between turns, with the stack of every goroutine. guilty may be nil.
func (e *Engine) failAll(kind model.Kind, message string, guilty *task) {
	e.logUnjoined() // a task that died of a panic is the likelier cause
	if e.logFailure(kind, "", message, guilty) {
		e.logStacks(guilty, func(*task) bool { return true })
	}
	e.endEarly()
}

// logStacks logs those of the goroutines that match, in every process, but for one that may be nil.
func (e *Engine) logStacks(logged *task, match func(*task) bool) {
	all := func(yield func(*sched.Task) bool) { e.tasks(func(t *task) bool { return yield(&t.Task) }) }
	e.sched.LogStacks(&e.host.Log, all, func(candidate *sched.Task) bool {
		t := taskOf(&candidate.G)
		return t != logged && t.program == nil && match(t)
	})
	for _, p := range e.programs.live {
		if match(p.task) {
			p.proxy.LogStacks(p.task == logged)
		}
	}
}

// endEarly ends a failed run, after a last check of the invariants if there are any.
func (e *Engine) endEarly() {
	if !e.invariants.Any() || e.phase != testing || e.over {
		e.finish()
	}
	e.phase, e.sched.Ending = lastCheck, true
	e.chaos.Stop()
	for t := range e.tasks {
		e.sched.Kill(&t.Task)
	}
	e.settlers, e.lookers = nil, nil
	e.invariants.CheckAfterFailure()
}

func (e *Engine) logLeaks() {
	leaked := func(t *task) bool { return !t.FromBoot && !t.Internal }
	count := 0
	for t := range e.tasks {
		if leaked(t) {
			count++
		}
	}
	if count > 0 && e.logFailure(model.Leak, "", "goroutines still there long after the test ended: "+strconv.Itoa(count), nil) {
		e.logStacks(nil, leaked)
	}
}

// finish ends the process. It does not allocate.
func (e *Engine) finish() {
	if e.request.Coverage {
		e.host.Log.Coverage(wire.TestBinary, e.runtime.Edges(), e.runtime.Blocks())
		for _, p := range e.programs.live {
			p.proxy.LogCoverage()
		}
	}
	e.trace.Mix(uint64(e.trace.Elapsed()))
	e.host.Log.Summary(wire.Summary{
		Fingerprint: e.trace.Fingerprint(), Draws: e.draws.Count(), Points: e.sched.Points(),
		Elapsed: e.trace.Elapsed(), Lags: e.sched.Lags, ByHand: e.sched.ByHand, SharedDeath: e.globals.sharedDeath,
		FastForwarded: e.fastForwarded || !e.failed && e.sched.FastForwarded,
	})
	e.host.Exit(0)
}

// giveUp ends a run that can say nothing about the test.
func (e *Engine) giveUp(message string) {
	e.host.Log.Error(message, "")
	e.finish()
}

// Misuse implements kernel.Owner.
func (e *Engine) Misuse(message string) {
	e.logFailure(model.TestFailed, "", message, e.current())
	e.finish()
}

// Panicked implements rt.Engine.
func (e *Engine) Panicked(g *rt.G, message string) {
	t := taskOf(g)
	t.Quiet++
	message = strings.TrimSpace(message)
	_, now := e.sched.Now()
	evidence := stop.ExaminePanic(e.runtime, g, now)
	if !t.Dead && !e.nodeStops(t.process(), evidence, message) {
		e.fail(t, model.Panic, "", message)
	}
	t.Freeze()
}

// Died implements rt.Engine.
func (e *Engine) Died(g *rt.G, cause rt.Cause, message string) {
	if cause == rt.OutOfMemory && !e.outOfMemory(message) {
		return
	}
	f := e.deathOf(cause, message)
	if e.surprised && f.Kind != model.Panic { // where it was cut off would not repeat
		e.finish()
	}
	e.host.Log.Failure(f, e.surprised)
	if g != nil {
		e.sched.LogLastStack(&e.host.Log, sched.TaskOf(g))
	}
	e.finish()
}

// deathOf returns the failure for which the runtime of any process cannot go on. It does not allocate.
func (e *Engine) deathOf(cause rt.Cause, message string) model.Failure {
	switch cause {
	case rt.SecondThread:
		e.giveUp("engine error: the program started a second thread, which the simulation cannot follow")
	case rt.OtherVersion:
		e.giveUp("a program was built with a version of package sim that does not fit this explore: require the same seedsweep in its go.mod")
	}
	kind := [...]model.Kind{rt.Fatal: model.Panic, rt.StackOverflow: model.Panic, rt.OutOfMemory: model.Memory, rt.Hung: model.Hang}[cause]
	return model.Failure{Kind: kind, Message: message, Overflow: cause == rt.StackOverflow}
}

// Stuck implements rt.Engine.
func (e *Engine) Stuck() bool { return e.host.Hung(e.sched.Points() + e.trace.Fingerprint()) }

// Print implements rt.Engine.
func (e *Engine) Print(text []byte) {
	e.trace.Output(e.current().Process.Node, unsafe.String(unsafe.SliceData(text), len(text)))
}

// stopAt ends the run at a numbered event, with the stack of every goroutine.
func (e *Engine) stopAt(seq int) {
	if seq != e.request.StopAt {
		return
	}
	if p := e.programs.debugged; p != nil {
		p.proxy.Break()
		return
	}
	if e.host.Region.Header().Debug {
		runtime.Breakpoint()
		return
	}
	if e.request.CopyDisks {
		e.kernel.LogDisks(&e.host.Log)
	}
	e.host.Log.Failure(model.Failure{Kind: model.Stopped, Message: "stopped at event " + strconv.Itoa(seq)}, false)
	e.logStacks(nil, func(*task) bool { return true })
	e.finish()
}
