//go:build linux && (amd64 || arm64)

package engine

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/model"
)

// A script's times count from the calls of Chaos and Repeat, so that a slower boot or one more sleep before them
// moves the steps along. An action follows its own Repeat, and a fault the last call that began before it.

// A scriptedFault is a fault of the script.
type scriptedFault struct {
	model.Step
	// follows is the call that its time counts from.
	follows string
	// queued is set while it is on the faultline, tried once it has come due, and struck if it took effect.
	queued, tried, struck bool
}

func (e *Engine) loadFault(step model.Step) {
	f := &scriptedFault{Step: step, follows: model.ChaosCall(1)}
	for _, start := range e.request.Starts {
		if start.At < step.At {
			f.follows = start.Call
		}
	}
	e.scriptedFaults = append(e.scriptedFaults, f)
}

// beginCall notes that a call of Chaos or Repeat begins, and returns how much later that is than the script expects.
func (e *Engine) beginCall(call string) (shift time.Duration) {
	now := e.trace.Elapsed().Truncate(time.Microsecond)
	if e.request.Record {
		e.log.Start(model.Start{Call: call, At: now})
	}
	if !e.request.Scripted {
		return 0
	}
	if i := slices.IndexFunc(e.request.Starts, func(s model.Start) bool { return s.Call == call }); i >= 0 {
		shift = now - e.request.Starts[i].At
	}
	e.shifts[call] = shift
	e.queueFaults()
	return shift
}

// queueFaults schedules the scripted faults whose calls have begun.
func (e *Engine) queueFaults() {
	for _, f := range e.scriptedFaults {
		shift, begun := e.shifts[f.follows]
		if !e.chaosOn || !begun || f.queued || f.tried {
			continue
		}
		f.queued = true
		due := clock.Add(e.start, int64(f.At+shift))
		e.faultline.Schedule(&clock.Event{Handler: clock.Func(func() { e.injectScripted(f, due) })}, due)
	}
}
