package model

import (
	"math"
	"strings"
	"time"
)

// A Fault is an injected fault with its undoing.
type Fault struct {
	// At is when it strikes, as for an Action, and For is how long it lasts.
	At, For time.Duration
	Kind    FaultKind
	// Nodes are those that it strikes. A fault of the network is on their links to Peers, or if there
	// are none, to all other nodes.
	Nodes, Peers []string
	// Place is where in the code it strikes, if its kind TakesPlace. Path is the file that a Flip changes.
	Place, Path string
	// File, if not empty, is the only one whose operations DuringDisk counts.
	File       string
	Parameters [Parameters]Argument
	// Damage is what a Crash does to the node's disk.
	Damage []Damage
	// ForIsSet tells that the workload has said how long such a fault lasts. The engine writes it and never reads it.
	ForIsSet bool
	// Note explains the step to a reader. The engine writes it and never reads it.
	Note string
	Line int
}

// Targets returns what the fault is on, as words: its nodes, and then its peers, place or path if it has any.
func (f *Fault) Targets() []string {
	targets := []string{strings.Join(f.Nodes, ",")}
	if second := strings.Join(f.Peers, ",") + f.Place + f.Path; second != "" {
		targets = append(targets, second)
	}
	return targets
}

// A FaultKind is what a fault does, as a reproducer spells it. docs/faults.md describes each.
type FaultKind string

// The kinds of fault.
const (
	Partition        FaultKind = "partition"
	Cut              FaultKind = "cut"
	Clog             FaultKind = "clog"
	Flap             FaultKind = "flap"
	Drop             FaultKind = "drop"
	Reset            FaultKind = "reset"
	Refuse           FaultKind = "refuse"
	Ignore           FaultKind = "ignore"
	Crash            FaultKind = "crash"
	Kill             FaultKind = "kill"
	Upgrade          FaultKind = "upgrade"
	Pause            FaultKind = "pause"
	Stall            FaultKind = "stall"
	Skew             FaultKind = "skew"
	ReadError        FaultKind = "read-error"
	WriteError       FaultKind = "write-error"
	ShortWrite       FaultKind = "short-write"
	SyncError        FaultKind = "sync-error"
	StuckDisk        FaultKind = "stuck-disk"
	FullDisk         FaultKind = "full-disk"
	LostWrite        FaultKind = "lost-write"
	MisdirectedWrite FaultKind = "misdirected-write"
	Flip             FaultKind = "flip"
	NoDescriptors    FaultKind = "no-descriptors"
	LookupError      FaultKind = "lookup-error"
	SlowLookup       FaultKind = "slow-lookup"
	Throttle         FaultKind = "throttle"
)

// A Parameter is a number that some kinds of fault take.
type Parameter uint8

const (
	// FlapMillis is how long a Flap stays in each state.
	FlapMillis Parameter = iota
	// DropPercent is the share of packets that a Drop loses.
	DropPercent
	// JumpMicros and DriftPPM are what a Skew does to a clock.
	JumpMicros
	DriftPPM
	// Operations is how many calls a fault spoils, such as reads, writes or syncs.
	Operations
	// FlipOffset and FlipBit say which bit a Flip changes.
	FlipOffset
	FlipBit
	// Version is which of its programs an Upgrade restarts a node on, counting from zero.
	Version
	// Cached is 1 if reads go on seeing the bytes that a SyncError has kept from the disk.
	Cached
	// Kilobits is how many of those a throttled link carries in a second.
	Kilobits
	// DuringDisk and DuringSend tie a fault to what it must interrupt. Once it is due, it waits for so many disk
	// operations of its first node, or for so many packets from it, and strikes while the last is under way.
	DuringDisk
	DuringSend
	// Through is how far into that one it strikes, as a percentage of the time that it takes. Past 100 it is over.
	Through
	// Busiest has a fault's first node stand for the one that has sent the most lately, or the second most, and so on.
	Busiest
	// Pass has a fault strike when its Place is reached for the second time since it came due, or the third, and so on.
	Pass
	// Newcomer has a stall heed only the first lines of goroutines that its node has started since it came due.
	Newcomer
	// Parameters counts them.
	Parameters
)

// String returns the parameter's name in a reproducer.
func (p Parameter) String() string {
	return [...]string{"ms", "percent", "jump_us", "drift_ppm", "count", "offset", "bit", "program", "cached", "kbps", "during_disk", "during_send", "through", "busiest", "pass", "newcomer"}[p]
}

// Range returns the values that a parameter may have. A run may allow fewer: an offset must be inside its file.
func (p Parameter) Range() (lo, hi int64) {
	switch p {
	case FlapMillis:
		return 1, 60_000
	case DropPercent:
		return 1, 100
	case DriftPPM:
		return -50_000, 50_000
	case Operations, DuringDisk, DuringSend, Through, Busiest:
		return 1, 1000
	case Pass:
		return 1, 10_000
	case Newcomer:
		return 1, 1
	case FlipOffset:
		return 0, math.MaxInt64
	case FlipBit:
		return 0, 7
	case Cached:
		return 0, 1
	case Kilobits:
		return 8, 10_000
	}
	return math.MinInt64, math.MaxInt64
}

// Takes tells whether a kind of fault has a parameter.
func (k FaultKind) Takes(p Parameter) bool {
	if p == Busiest {
		return true
	}
	if p == Pass {
		return k.TakesPlace()
	}
	if p == DuringDisk || p == DuringSend || p == Through {
		return k != Stall // which is tied to its place
	}
	switch k {
	case Flap:
		return p == FlapMillis
	case Drop:
		return p == DropPercent
	case Skew:
		return p == JumpMicros || p == DriftPPM
	case ReadError, WriteError, ShortWrite, StuckDisk, FullDisk, LostWrite, MisdirectedWrite, NoDescriptors, LookupError, SlowLookup:
		return p == Operations
	case SyncError:
		return p == Operations || p == Cached
	case Throttle:
		return p == Kilobits
	case Flip:
		return p == FlipOffset || p == FlipBit
	case Upgrade:
		return p == Version
	case Stall:
		return p == Newcomer
	}
	return false
}

// TakesPlace tells whether a kind of fault can strike at a place in the code.
func (k FaultKind) TakesPlace() bool { return k == Stall || k == Kill || k == Crash || k == Pause }

// OnOneNode tells whether a kind of fault strikes a single node, and not the links between some.
func (k FaultKind) OnOneNode() bool {
	switch k {
	case Crash, Kill, Upgrade, Pause, Stall, Skew, ReadError, WriteError, ShortWrite, SyncError, StuckDisk, FullDisk, LostWrite, MisdirectedWrite, Flip,
		NoDescriptors, LookupError, SlowLookup:
		return true
	}
	return false
}

// An Argument is a parameter's value, if one is Given. One that is out of range counts as the nearest allowed.
type Argument struct {
	Given bool
	Value int64
	// Lo and Hi are the allowed range. The engine writes them and never reads them.
	Lo, Hi int64
}

// Set gives a parameter a value.
func (f *Fault) Set(p Parameter, value int64) { f.Parameters[p] = Argument{Given: true, Value: value} }

// Values returns the parameters that are given, under their names.
func (f *Fault) Values() (values []Value) {
	for p, a := range f.Parameters {
		if a.Given {
			values = append(values, Value{Name: Parameter(p).String(), Value: a.Value, Lo: a.Lo, Hi: a.Hi})
		}
	}
	return values
}
