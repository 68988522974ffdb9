package model

import "time"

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
