package sim

import (
	"errors"
	"fmt"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
)

var (
	// ErrAborted is what [Task.Join] returns for a task that was aborted, or whose node died.
	ErrAborted = errors.New("sim: the task was aborted")
	// ErrPanicked matches what [Task.Join] returns for a task that panicked.
	ErrPanicked = errors.New("sim: the task panicked")
)

// A Task is a named goroutine that can be waited for and aborted.
type Task struct {
	id       int
	panicErr error
}

// Go runs f in a new task, on the caller's node. A panic in it spares other goroutines: Join returns it
// as an error, and it fails the run only if nobody joins the task.
func Go(name string, f func()) *Task {
	t := &Task{}
	t.id = simulation().Go(name, func() {
		defer t.catch()
		f()
	})
	return t
}

func (t *Task) catch() {
	value := recover()
	if value == nil {
		return
	}
	engine.Mute()
	text := fmt.Sprint(value)
	if err, ok := value.(error); ok {
		t.panicErr = fmt.Errorf("%w: %w", ErrPanicked, err)
	} else {
		t.panicErr = fmt.Errorf("%w: %s", ErrPanicked, text)
	}
	engine.Unmute()
	engine.Panicking(text)
}

// Join waits for the task to end. It returns nil, [ErrAborted], or an error that matches [ErrPanicked].
func (t *Task) Join() error {
	if engine.Join(t.id) == bridge.Aborted {
		return ErrAborted
	}
	return t.panicErr
}

// Abort stops the task where it is, unless it has ended. Its deferred calls do not run, but a lock
// that it holds is freed when another goroutine wants it. Goroutines that it started go on.
func (t *Task) Abort() { engine.Abort(t.id) }

// Detach says that nobody will join the task, which goes on running. It is the same as dropping the handle.
func (t *Task) Detach() {}

// Done tells whether the task has ended, in any way.
func (t *Task) Done() bool { return engine.Done(t.id) }
