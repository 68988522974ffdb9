//go:build linux && (amd64 || arm64)

package engine

import (
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
)

const (
	returned = bridge.Returned
	aborted  = bridge.Aborted
	panicked = bridge.Panicked
)

// A job is a goroutine that someone may wait for: that of sim.Go or of Node.Do.
type job struct {
	task    *task
	name    string
	done    bool
	outcome bridge.Outcome
	waiters waitList
	// If it panicked: with what, where, and whether anyone has heard.
	value  string
	stack  stack
	joined bool
}

// A stack is frames kept for later.
type stack []model.Frame

// Frame implements rt.FrameVisitor.
func (s *stack) Frame(function, file string, line, _ int) bool {
	*s = append(*s, model.Frame{Function: function, File: file, Line: line})
	return len(*s) < maxFrames
}

func (e *Engine) startJob(o *origin, f func()) *job {
	j := &job{task: e.spawn(o, f)}
	j.task.job, j.task.Subjects[1] = j, unsafe.Pointer(j)
	return j
}

func (j *job) end(outcome bridge.Outcome) {
	if !j.done {
		j.done, j.outcome = true, outcome
		j.waiters.wakeAll()
	}
}

func (j *job) await(t *task, on string) {
	for !j.done {
		j.waiters.wait(t, on)
	}
	if t.engine.detectsRaces {
		t.engine.runtime.Observe(&t.G, unsafe.Pointer(j))
	}
}

func (a *api) Go(name string, f func()) int {
	e, t := a.enter()
	defer t.leave()
	o := t.childOrigin()
	if name != "" {
		o.name = e.named(name, t.process).name
	}
	j := e.startJob(&o, f)
	j.name = name
	e.jobs = append(e.jobs, j)
	return len(e.jobs) - 1
}

func (a *api) Panicking(value string) {
	e, t := a.enter()
	defer t.leave()
	j := t.job
	j.value = value
	e.runtime.Frames(&t.G, &j.stack)
	e.trace.Event("task_panicked", t.process.node.name, trace.Text("task", j.name), trace.Text("value", value))
	e.unjoined = append(e.unjoined, j)
	j.end(panicked)
}

func (a *api) Join(id int) bridge.Outcome {
	e, t := a.enter()
	defer t.leave()
	j := e.jobs[id]
	j.await(t, "Task.Join")
	if j.joined = true; j.outcome == panicked {
		e.note("task " + j.name + " panicked, and Join returned that as an error")
	}
	return j.outcome
}

func (a *api) Abort(id int) {
	e, t := a.enter()
	defer t.leave()
	if j := e.jobs[id]; !j.done {
		e.kill(j.task)
	}
}

func (a *api) Done(id int) bool { return a.jobs[id].done }

// logUnjoined fails the run if a task panicked and nobody joined it.
func (e *Engine) logUnjoined() {
	for _, j := range e.unjoined {
		if j.joined || e.later == maxLater {
			continue
		}
		j.joined = true
		node := j.task.process.node.name
		e.trace.Event("unobserved_task_panic", node, trace.Text("task", j.name), trace.Text("value", j.value))
		e.logFailure(model.Panic, j.name, "task "+j.name+" panicked and nobody joined it: "+j.value, nil)
		e.log.Stack(model.Stack{Goroutine: j.task.place.String(), Node: node, State: "running"})
		for _, f := range j.stack {
			e.log.Frame(f.Function, f.File, f.Line)
		}
	}
}
