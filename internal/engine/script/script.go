//go:build linux && (amd64 || arm64)

package script

import (
	"strconv"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A source has the last word on each step. Whichever it is, the same draws are made, so that the segments of
// the noise change at the same moments.
type source interface {
	DrawsFaults() bool
	KeepsDrawn() bool
	// begin is told when a call of Chaos or Repeat begins, and returns how much later its steps are than their times.
	begin(call string, now time.Duration) (shift time.Duration)
	// actions returns the source of a Repeat's actions, given how many were drawn and the most that it allows.
	actions(r *Repeat, drawn, most int) actionSource
	// value settles a value within an action, or outside any if that is nil.
	value(a *Action, drawn model.Value) int64
	// damage has a power loss destroy what was drawn, or what a script says.
	damage(m *kernel.Machine, drawn disk.Plan, scripted []*scriptedDamage) []disk.Loss
	// crashDamage returns what a script says is destroyed by a crash, which it knows by the flag that it gave to Replay.
	crashDamage(struck *bool) []*scriptedDamage
	// audit reports the steps that have had no effect.
	audit()
}

// An Injector is what makes a script's faults happen.
type Injector interface {
	On() bool
	Schedule(e *clock.Event, at int64)
	Replay(f model.Fault, due int64, struck *bool)
	HasNode(name string) bool
	// Pace turns the mean gap that a Repeat has drawn into the one that it uses.
	Pace(drawn time.Duration) time.Duration
}

// A Run is what a script needs of the run that it is in.
type Run struct {
	// Start is when the run began.
	Start    int64
	Draws    *draw.Source
	Trace    *trace.Recorder
	Log      *wire.Log
	Injector Injector
	// GiveUp ends the run with a message for the user.
	GiveUp func(message string)
}

// A Script is the steps of a run.
type Script struct {
	source
	run       Run
	recording bool
	harsh     bool
	// recorded counts the steps so far.
	recorded int
	// loose is for power losses outside any step.
	loose damageSite
	// recentInt is the last value drawn.
	recentInt int64
	// sites holds whether each Buggify site is on.
	sites   map[string]bool
	traffic traffic
}

// Begin starts a run, or with an empty request, the boot.
func (s *Script) Begin(run Run, request *wire.Request) {
	s.run, s.recording, s.source = run, request.Record, drawn{}
	s.harsh = request.Noise.Harsh()
	if request.Scripted {
		s.source = newReplayed(s, request)
	}
}

// Record logs a step, if the request asks for that, and returns its number.
func (s *Script) Record(step model.Step) int {
	if s.recording {
		s.run.Log.Step(step)
	}
	s.recorded++
	return s.recorded - 1
}

// BeginCall notes that a call of Chaos or Repeat begins.
func (s *Script) BeginCall(call string) (shift time.Duration) {
	now := s.now()
	if s.recording {
		s.run.Log.Start(model.Start{Call: call, At: now})
	}
	return s.begin(call, now)
}

func (s *Script) now() time.Duration { return s.run.Trace.Elapsed().Truncate(time.Microsecond) }

// Audit is called when the workload has ended. A run that passes says that a bug is gone only if the whole
// script took effect, so this reports what did not.
func (s *Script) Audit() { s.audit() }

// Misfit ends a run whose script does not fit the workload. line may be zero.
func (s *Script) Misfit(line int, problem string) {
	where := "the reproducer "
	if line > 0 {
		where = "line " + strconv.Itoa(line) + " of " + where
	}
	s.run.GiveUp(where + problem)
}
