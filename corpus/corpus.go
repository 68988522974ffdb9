// Package corpus holds what a sweep leaves behind: recipes, reproducers, failure records and traces.
//
// A recipe is a line of text that replays one run. A [Reproducer] is a short script that people read,
// edit and commit. A [Store] is a directory with a [Record], a reproducer and a trace for each failure.
//
// Every file names the version of its format. A release reads every earlier version, and refuses a
// later one with a [*VersionError]. docs/reproducers.md specifies the formats.
package corpus

import (
	"fmt"

	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/model/setting"
)

// The parts of a reproducer.
type (
	Scenario = model.Scenario // all that decides a run under some Settings
	Settings = model.Settings // the bounds of a run
	Inputs   = setting.Inputs // the variables and flags that a test binary is started with
	Recipe   = model.Recipe   // a list of Segment that fixes every draw
	Segment  = model.Segment  // a seed, and the count of draws after which it takes over
	Start    = model.Start    // when a call of World.Chaos or World.Repeat began
	Aspects  = model.Aspects  // the parts of the noise that are fixed

	Step   = model.Step   // a line of a script: an Action, Fault, Wait, Draw or Loss
	Action = model.Action // one action of World.Repeat
	Fault  = model.Fault  // an injected fault with its undoing
	Wait   = model.Wait   // a time before which World.Repeat does not return
	Draw   = model.Draw   // a Value that is drawn outside any action
	Loss   = model.Loss   // the Damage of a Node.Crash outside any action
	Lane   = model.Lane   // the call of World.Repeat that a step belongs to
	Value  = model.Value  // a drawn number
	Damage = model.Damage // something unsynced that a power loss destroys

	FaultKind = model.FaultKind // what a Fault does, as a reproducer spells it
	Parameter = model.Parameter // a number that some kinds of Fault take
	Argument  = model.Argument  // the value of a Parameter

	Exception = model.Exception // a departure from what is fixed: a Switch or a Delay
	Switch    = model.Switch    // a goroutine's losing its turn
	Position  = model.Position  // where in that goroutine's life
	Delay     = model.Delay     // how long one packet takes
	Hold      = model.Hold      // a place at which goroutines let all others go first
)

// The parts of a record and of a trace.
type (
	Failure = model.Failure // one thing that went wrong in a run
	Kind    = model.Kind    // a kind of Failure
	Stack   = model.Stack   // one goroutine's
	Frame   = model.Frame   // a place in the code
	Event   = model.Event   // one entry of a trace
	Detail  = model.Detail  // a named part of an Event
)

// The newest version of each format.
const (
	reproducerVersion = 2
	recordVersion     = 2
	traceVersion      = 1
)

// A VersionError says that a file was written by a newer release.
type VersionError struct {
	// Format is "reproducer", "record" or "trace".
	Format string
	// Version is the file's, and Newest is the last one that this release reads.
	Version, Newest int
}

func (e *VersionError) Error() string {
	return fmt.Sprintf("this %s has format %d, and this seedsweep reads up to format %d; upgrade seedsweep", e.Format, e.Version, e.Newest)
}

func checkVersion(format string, version, newest int) error {
	switch {
	case version > newest:
		return &VersionError{Format: format, Version: version, Newest: newest}
	case version < 1:
		return fmt.Errorf("not a seedsweep %s: it names no format", format)
	}
	return nil
}

// clip quotes a piece of input for an error message, which stays one short line whatever the input.
func clip(s string) string {
	const limit = 60
	if len(s) > limit {
		return fmt.Sprintf("%q...", s[:limit])
	}
	return fmt.Sprintf("%q", s)
}
