package wire

import (
	"slices"
	"strconv"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// A Result is what one run did.
type Result struct {
	Summary
	// Failures is empty if the run passed. It has more than one when an invariant also fails at the end.
	Failures []model.Failure
	// Later holds the failures that came after the first unexpected one. They may only follow from it.
	Later []model.Failure
	// Skip is why the test skipped itself, if Skipped.
	Skipped bool
	Skip    string
	// Workloads lists the calls of explorer.Test that the run met.
	Workloads []Workload
	// Subtests has the full names of those that the requested test started, for Mode Probe.
	Subtests []string
	// Programs are the packages given to sim.Command that the run needed, each once. Lacks are those, or
	// TestBinary, for want of which it ended: it must be done again by a worker that has them, unless Error says
	// that they cannot be built.
	Programs, Lacks []string
	// Changed has the indices in Request.Watch of those that differed, when a node of World.Node died, from when it booted.
	// With at most MaxAttributed to watch, it leaves out those that only the workload was seen to change.
	Changed []int
	// Refused names each system call or runtime feature that the run asked for and did not get, once.
	Refused []string
	// Notes are things worth a line in the report that are no failure, each once.
	Notes []string
	// Faults counts the faults that fired. A count of zero is a fault that was asked for and never fired.
	Faults []Count
	Goals  []Goal
	// Signs are hashes of what the run did under its faults, if the request had Signs.
	Signs []uint64
	// Variables names the environment variables that code outside the standard library read, in the boot or
	// the run, each once. EveryVariable stands for a call of os.Environ.
	Variables []string
	// Checks has an entry for each invariant of a workload that ran to its end.
	Checks []Checks
	// Edges and Blocks are the compiler's counters that are not zero, if the request had Coverage.
	Edges, Blocks []Counter
	// Profile is a cover profile, for Mode Profile.
	Profile string
	// Script is the run's steps, if the request had Record.
	Script []model.Step
	// Starts is when each call of Chaos and Repeat began, if the request had Record.
	Starts []model.Start
	// Ties and Ranks are what the faults met, if the request had Audit.
	Ties  []model.Tie
	Ranks []model.Rank
	// Unused has a sentence for each part of the script that had no effect, if the request had Audit and the
	// workload ran to its end. Places are those that its stalls saw, in their functions, while they waited.
	Unused, Places []string
	// Asked has an entry for each family of faults that the workload named. N is how much the run says
	// about whether the family can strike, toward EnoughChances.
	Asked []Count
	// Exceptions is how the run differed from the fixed schedule and delays, in what the request had in Explain.
	Exceptions []model.Exception
	// Events is the run's trace, if the request had Trace.
	Events []model.Event
	// Packets is the traffic that arrived, if the request had Capture. Files is what the run has put on the
	// machines' disks, each directory before its entries, if it had CopyDisks.
	Packets []Packet
	Files   []File
	// Error is set when the run says nothing about the test: the engine broke, or the request cannot be
	// met (a script names an action or node that does not exist, say). It is a sentence for the user.
	Error string
	// Steady tells that this is the result of the request with Steady set.
	Steady bool
	// Slow tells that the run went on to Settings.MaxBusy or Settings.MaxWork, which takes seconds.
	Slow bool
	// Killed is set when a signal from outside ended the run, which should then be run again.
	Killed bool
}

// MaxAttributed is how many variables can be looked at each time that the turn goes to another node.
const MaxAttributed = 32

// EnoughChances is the sum of Result.Asked at which a family that has never struck has nothing to strike.
const EnoughChances = 100

// Unexcused returns the run's failures, and if all are excused, the later ones up to the first that is not.
// So an excused failure hides none that follows it.
func (r Result) Unexcused(excused func(model.Failure) bool) []model.Failure {
	failures := slices.Clone(r.Failures)
	for _, next := range r.Later {
		if slices.ContainsFunc(failures, func(f model.Failure) bool { return !excused(f) }) {
			break
		}
		failures = append(failures, next)
	}
	return failures
}

// A Summary is the fixed-size part of a Result.
type Summary struct {
	// Fingerprint is a hash of the schedule and of every event. It holds no address and no output.
	Fingerprint uint64
	Draws       uint64
	// Points counts scheduling points.
	Points uint64
	// Elapsed is simulated time.
	Elapsed time.Duration
	// Lags counts the times that time moved under Settings.MaxLag.
	Lags uint64
	// ByHand tells that the workload called Settle, Tick or RunUntilIdle. Such a workload must be run
	// with Settings.MaxLag zero.
	ByHand bool
	// SharedDeath tells that a node of World.Node, which shares the test's memory, died during the workload.
	SharedDeath bool
	// FastForwarded tells that time was sped up, to end what looked like a spin, before the first failure.
	FastForwarded bool
	// Truncated tells that Script or Events outgrew the log and is incomplete.
	Truncated bool
}

// A Workload is one call of explorer.Test.
type Workload struct {
	Test string
	// Expect holds the texts of its explorer.Expect options.
	Expect []string
}

// A Count is how often a named thing happened.
type Count struct {
	Name string
	N    int64
}

// EveryVariable is in Result.Variables if the run listed its whole environment. No variable has this name.
const EveryVariable = "="

// Checks counts the moments before the workload's end at which an invariant was due: those at which it gave an
// answer, and those of the long spells in which it met a lock or blocked every time.
type Checks struct {
	Invariant    string
	Made, Missed int64
}

// A Counter is one of the compiler's, by its place in a binary.
type Counter struct {
	// Program is TestBinary, or a package given to sim.Command.
	Program      string
	Index, Value uint32
}

// A GoalKind names the sim function that declared a goal.
type GoalKind uint8

// The kinds of goal.
const (
	Sometimes GoalKind = iota
	Reachable
	Mark
	Maximize
)

// A Goal is news about a goal: that it exists, its first hit (for a Mark, with these keys),
// or a new highest value.
type Goal struct {
	Kind GoalKind
	Name string
	Hit  bool
	// Value is the hash of a Mark's keys, or what was given to Maximize.
	Value int64
	// Draws is the run's draw count at that moment.
	Draws uint64
}

// Key is the same for all news of one goal, and for a Mark, of one set of keys.
func (g Goal) Key() string {
	key := strconv.Itoa(int(g.Kind)) + " " + strconv.QuoteToASCII(g.Name)
	if g.Kind == Mark {
		key += " " + strconv.FormatUint(uint64(g.Value), 16)
	}
	return key
}
