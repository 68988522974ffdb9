//go:build linux && (amd64 || arm64)

package script

import (
	"strconv"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
)

// A Goroutine is one that calls World.Repeat.
type Goroutine interface {
	Name() string
	// Key returns the key of its draws, and Rekey starts them afresh.
	Key() uint64
	Rekey(key uint64)
	SleepUntil(at int64)
}

// A Caller is what a script keeps about a goroutine.
type Caller struct {
	Goroutine
	// Node is the name of its node.
	Node string
	// repeats counts its calls of Repeat, and gap is the wait that one of them is in, if any.
	repeats int
	gap     *model.Wait
}

// An Action is a step of World.Repeat.
type Action struct {
	model.Action
	// Left is how many more are to be drawn, by its Repeat and those around that.
	Left int
	// given holds all of a scripted action's values, of which Values has those that have not been asked for.
	given []model.Value
	// children are the scripted steps of the Repeat calls inside it, and repeats counts those calls.
	children queue
	repeats  int
	// runner is the goroutine that is running it, and index its number in the record.
	runner *Caller
	index  int
	begun  bool
	shift  time.Duration
	site   damageSite
}

// An actionSource gives one call of World.Repeat its actions.
type actionSource interface {
	// next returns nil when there are no more.
	next() *Action
	// end is called after that, and if waits is set, waits for as long as the script says.
	end(waits bool)
}

// A Repeat is one call of World.Repeat.
type Repeat struct {
	script *Script
	caller *Caller
	// outer is the action that its goroutine is in the middle of, if any.
	outer   *Action
	lane    model.Lane
	key     uint64
	names   []string
	actions actionSource
	current *Action
	// shift is how much later than the script's times its steps are.
	shift time.Duration

	choices draw.Stream
	weights []int
	total   int
	meanGap int64
	// last is the key of the last step.
	last   uint64
	lastAt time.Duration
}

// Repeat begins a call of World.Repeat. within is the action that the caller works for, or nil.
func (s *Script) Repeat(caller *Caller, within *Action, isWorkload bool, most int, names []string) *Repeat {
	r := &Repeat{script: s, caller: caller, names: names}
	if within != nil && within.runner == caller {
		r.outer, r.shift, r.key = within, within.shift, draw.Mix(caller.Key(), 0)
		r.lane = model.Lane{Caller: within.Caller, Depth: within.Depth + 1}
		within.repeats++
		if within.repeats > 1 {
			r.recordWait() // it tells one inner Repeat's steps from the next's
		}
	} else {
		caller.repeats++
		if !isWorkload || caller.repeats > 1 {
			r.lane.Caller = caller.Name()
		}
		if caller.repeats > 1 {
			r.lane.Caller += "/" + strconv.Itoa(caller.repeats)
		}
		r.key = draw.Key(2, r.lane.Caller)
		r.shift = s.BeginCall(model.RepeatCall(r.lane.Caller))
	}
	r.choices = s.run.Draws.Stream(r.key)
	r.actions = s.actions(r, r.plan(most), most)
	return r
}

// plan draws the character of this Repeat, and how many actions it takes.
func (r *Repeat) plan(most int) int {
	if most <= 0 {
		return 0
	}
	// A run costs much before its first action and after its last, so a harsh one seldom leaves any out.
	harsh := r.script.harsh
	count := most
	if r.choices.OneIn(2) && (!harsh || r.choices.OneIn(4)) {
		count = 1 + r.choices.Below(most)
	}
	r.meanGap = int64(r.script.run.Injector.Pace(draw.Pick[time.Duration](&r.choices, 3, 10, 30, 100, 300) * time.Millisecond))
	// Some bugs need one action to be rare or absent, which even weights would never give.
	even := r.choices.OneIn(2) || harsh && r.choices.OneIn(3)
	for i := range r.names {
		weight := draw.Pick(&r.choices, 0, 1, 2, 2, 4, 4, 8, 16)
		if even || r.total+weight == 0 && i == len(r.names)-1 {
			weight = 1
		}
		r.weights, r.total = append(r.weights, weight), r.total+weight
	}
	return count
}

func (r *Repeat) draw() *Action {
	// An action with no gap is dated a little early, and so starts at once.
	now := r.script.run.Trace.Elapsed()
	at := now.Truncate(time.Microsecond)
	gap := r.choices.Exponential(r.meanGap)
	if !r.choices.OneIn(4) {
		at = (now + time.Duration(gap) + time.Millisecond).Truncate(time.Millisecond)
	}
	choice := 0
	for pick := r.choices.Below(r.total); pick >= r.weights[choice]; choice++ {
		pick -= r.weights[choice]
	}
	return &Action{Action: model.Action{At: at, Name: r.names[choice]}}
}

// Next ends the last action, waits until the next is due and begins it. It returns nil if there is none.
func (r *Repeat) Next() *Action {
	if r.current != nil {
		r.current.runner = nil
	}
	a := r.actions.next()
	r.current = a
	if a == nil {
		return nil
	}
	r.waitUntil(a.At)
	if a.At != r.lastAt || r.last == 0 {
		r.last, r.lastAt = draw.Mix(r.key, uint64(a.At)), a.At
	}
	r.last = draw.Key(r.last, a.Name)
	r.caller.Rekey(r.last)
	a.Lane, a.runner, a.shift, a.begun = r.lane, r.caller, r.shift, true
	a.index = r.script.Record(model.Action{At: a.At, Lane: a.Lane, Name: a.Name})
	if replay, ok := r.script.source.(*replayed); ok {
		replay.recent.lastAction = r.script.run.Trace.Elapsed()
	}
	details := []trace.Detail{trace.Text("name", a.Name), trace.Text("lane", a.Caller)}
	if a.Caller == "" {
		details = details[:1]
	}
	r.script.run.Trace.Event("action", r.caller.Node, details...)
	return a
}

// End is called when Next has returned nil.
func (r *Repeat) End() {
	waits := r.outer == nil && r.script.run.Injector.On()
	r.actions.end(waits)
	if waits {
		r.recordWait()
	}
	r.caller.Rekey(draw.Mix(r.key, 1))
}

func (r *Repeat) waitUntil(at time.Duration) {
	r.caller.gap = &model.Wait{At: at, Lane: model.Lane{Caller: r.lane.Caller}}
	r.caller.SleepUntil(clock.Add(r.script.run.Start, int64(at+r.shift)))
	r.caller.gap = nil
}

func (r *Repeat) recordWait() {
	r.script.Record(model.Wait{At: max(0, r.script.now()-r.shift), Lane: r.lane})
}

// RecordGap is called for each caller as a run fails. Without this step, a Repeat that was between two
// actions would return too soon from the script.
func (s *Script) RecordGap(c *Caller) {
	if c.gap != nil {
		s.Record(*c.gap)
	}
}
