package wire

import (
	"strconv"
	"time"
)

// A StepKind says what a line of a script does.
type StepKind uint8

const (
	// Action is one action of World.Repeat. Values holds the sim.Int and sim.Chance calls that it made.
	Action StepKind = iota
	// Fault is an injected fault with its undoing. Name is the fault's, Targets are nodes (or files),
	// For is how long it lasts, and Values are its settings.
	Fault
	// Wait keeps its lane's World.Repeat from returning before At, so that late faults still happen.
	Wait
	// Draw is one sim.Int, sim.Chance or sim.Buggify call outside any action, in Values[0].
	// Calls of one name take that name's Draw lines in order.
	Draw

	// The rest are exceptions, which have no time and are no part of a script.

	// Switch takes the turn from goroutine Name at its scheduling point Values["point"], or if there is
	// a Values["stop"], when it has blocked or yielded that often since that point. Time moves by up to
	// For, and then Targets[0] runs, if there is one and it can.
	Switch
	// Delay makes packet Values["packet"] from host Name to Targets[0] take For.
	Delay
)

// A Step is one line of a script. A script is in order of At, but for Draw lines, where At is zero.
type Step struct {
	Kind StepKind
	// At is when the step starts, since the start of the run. A late step starts as soon as it can.
	// It also keys the step's draws, so moving a step changes its noise.
	At time.Duration
	// Lane names the call of World.Repeat that an Action or Wait belongs to. It is empty for the
	// workload's first.
	Lane string
	// Depth is above zero for a Repeat inside an action: such a step belongs to the nearest earlier
	// step of its lane that is one level up.
	Depth   int
	Name    string
	Targets []string
	For     time.Duration
	Values  []Value
	// Damage is what the power losses of this step do to disks. A Draw line holds that of a
	// Node.Crash outside any action, and then has no value.
	Damage []Damage
	// Note explains the step to a reader. The engine writes it and never reads it.
	Note string
	// Line is where the step is in its file, if it was read from one.
	Line int
}

// A Start is when a call of World.Chaos or World.Repeat began, in the run that a script was recorded from. If it
// begins later or earlier in another run, the steps that follow it move as far.
type Start struct {
	// Call is ChaosCall or RepeatCall of something.
	Call string
	At   time.Duration
}

// ChaosCall names the workload's nth call of World.Chaos, counting from 1.
func ChaosCall(n int) string {
	if n == 1 {
		return "chaos"
	}
	return "chaos/" + strconv.Itoa(n)
}

// RepeatCall names the call of World.Repeat that a lane is of.
func RepeatCall(lane string) string {
	if lane == "" {
		return "repeat"
	}
	return "repeat/" + lane
}

// A Value is a drawn number. In a script, one that is missing or out of range counts as the
// allowed number nearest to it, or to zero.
type Value struct {
	Name  string
	Value int64
	// Lo and Hi are the range that it was drawn from. The engine writes them and never reads them.
	Lo, Hi int64
}

// Damage is something unsynced that a power loss destroys. Package disk says what each kind does.
type Damage struct {
	Node string
	// Earlier counts the node's power losses before this one, within the same step.
	Earlier    int
	Kind, Path string
	// Back picks one of the path's unsynced changes: 1 is the last. From and To are bytes of it.
	Back     int
	From, To int64
	// Note says what was lost and which sync is missing. The engine writes it and never reads it.
	Note string
}

func (e *encoder) damage(d Damage) {
	for _, s := range [...]string{d.Node, d.Kind, d.Path, d.Note} {
		e.string(s)
	}
	for _, v := range [...]int64{int64(d.Earlier), int64(d.Back), d.From, d.To} {
		e.int(v)
	}
}

func (d *decoder) damage() Damage {
	return Damage{Node: d.string(), Kind: d.string(), Path: d.string(), Note: d.string(), Earlier: int(d.int()), Back: int(d.int()), From: d.int(), To: d.int()}
}

func (e *encoder) step(s *Step) {
	e.uint(uint64(s.Kind))
	e.int(int64(s.At))
	e.string(s.Lane)
	e.int(int64(s.Depth))
	e.string(s.Name)
	e.int(int64(s.For))
	e.string(s.Note)
	e.int(int64(s.Line))
	e.int(int64(len(s.Targets)))
	for _, target := range s.Targets {
		e.string(target)
	}
	e.int(int64(len(s.Values)))
	for _, v := range s.Values {
		e.value(v)
	}
	e.int(int64(len(s.Damage)))
	for _, damage := range s.Damage {
		e.damage(damage)
	}
}

func (d *decoder) step() Step {
	s := Step{Kind: StepKind(d.uint()), At: d.duration(), Lane: d.string(), Depth: int(d.int()), Name: d.string(), For: d.duration(), Note: d.string(), Line: int(d.int())}
	for range d.int() {
		s.Targets = append(s.Targets, d.string())
	}
	for range d.int() {
		s.Values = append(s.Values, d.value())
	}
	for range d.int() {
		s.Damage = append(s.Damage, d.damage())
	}
	return s
}

func (e *encoder) value(v Value) {
	e.string(v.Name)
	e.int(v.Value)
	e.int(v.Lo)
	e.int(v.Hi)
}

func (d *decoder) value() Value {
	return Value{Name: d.string(), Value: d.int(), Lo: d.int(), Hi: d.int()}
}
