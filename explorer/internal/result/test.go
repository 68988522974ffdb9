// Package result has the types in which sweeps, replays and explanations hand their outcomes to reports.
// It runs nothing.
package result

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A Status is what a sweep showed of a test.
type Status string

// Only Passed and Failed say that the test really ran.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	// Unsupported is for an ordinary test that failed on every seed after a refused system call,
	// and for a test that could not be run.
	Unsupported Status = "unsupported"
	// Inconclusive is for a test that had no failure, but has Doubts.
	Inconclusive Status = "inconclusive"
)

// A Test is the outcome of sweeping one test. It does not depend on the number of workers or their speed.
type Test struct {
	Package, Name string
	Status        Status
	// Runs counts all runs, and Failed and Skipped some of them.
	Runs, Failed, Skipped int
	// Guided of the runs were a guided search's, whose frontier then had States.
	Guided, States int
	// Skip is the first reason that a run gave for skipping.
	Skip      string
	Simulated Total
	// Digest combines the runs' fingerprints, whatever their order.
	Digest uint64
	// Faults counts the faults that fired, by name.
	Faults map[string]int64
	// Asked sums wire.Result.Asked, and Checks sums the checks of each invariant.
	Asked  map[string]int64
	Checks map[string]wire.Checks
	// Unstruck names the families of faults that the workload asked for in vain. They fail the sweep.
	Unstruck []string
	// Doubts say why the test's passing runs do not amount to a pass.
	Doubts []string
	// KeptOnly tells that no seeds were swept: the test is here for its kept reproducers.
	KeptOnly bool
	// Goals, Refused and Notes are in order of first appearance.
	Goals []*Goal
	// Refused names what runs asked of the system and did not get.
	Refused []string
	Notes   []string
	// Variables names the environment variables that runs read: see wire.Result.
	Variables []string
	// Programs are those that runs needed.
	Programs corpus.Programs
	// Failures has one entry for each cause, in order of first appearance.
	Failures []*Finding
	// Regressions has an entry for each of the test's kept reproducers.
	Regressions []Regression
	// Missing holds the texts of explorer.Expect options that no failure had.
	Missing []string
	// Stopped says why seeds were left, if any were.
	Stopped string
	// Errors holds what kept the test from being run, or its failures from being shrunk or saved.
	Errors []string
}

// AddError adds to Errors.
func (t *Test) AddError(err error) { t.Errors = append(t.Errors, err.Error()) }

// A Total is a sum of durations, which may be more than one can hold. It is exact, so its order is no matter.
type Total struct {
	Hours int64
	Rest  time.Duration
}

// Add adds another sum.
func (t *Total) Add(other Total) {
	rest := t.Rest + other.Rest%time.Hour
	t.Hours += other.Hours + int64(other.Rest/time.Hour+rest/time.Hour)
	t.Rest = rest % time.Hour
}

// Seconds returns the sum.
func (t Total) Seconds() float64 { return float64(t.Hours)*3600 + t.Rest.Seconds() }

// Unexpected tells whether the test has a failure that is not expected, accepted, or recorded and allowed.
func (t *Test) Unexpected() bool {
	return t.Status != Unsupported && slices.ContainsFunc(t.Failures, (*Finding).Fails)
}

// Fails tells whether the test fails the sweep.
func (t *Test) Fails() bool { return t.Unexpected() || len(t.Unstruck) > 0 }

// Unjudged tells whether the sweep could not tell if the test is sound.
func (t *Test) Unjudged() bool { return t.Status == Unsupported || len(t.Errors)+len(t.Doubts) > 0 }

// A Goal is how one goal fared over a sweep.
type Goal struct {
	Kind wire.GoalKind
	Name string
	// Hits counts the runs that reached it.
	Hits int
	// Best is the highest value given to sim.Maximize.
	Best int64
}

// FailFast is why a test is Stopped at the sweep's first failure.
const FailFast = "--fail-fast"
