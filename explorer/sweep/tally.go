package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/explorer/cause"
	"github.com/seedsweep/seedsweep/explorer/plan"
	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

// The sweep of a test stops at these counts.
const (
	maxHangs    = 3
	maxCostly   = 25
	maxDistinct = 50
)

// maxNotes bounds a test's notes and refused calls, whose text may differ in every run.
const maxNotes = 20

// A tally adds up the runs of one test.
type tally struct {
	target plan.Target
	code   cause.Code
	test   *Test
	goals  map[goalKey]*Goal
	// byID also maps the id of a failure that did not repeat to the test's nondeterminism.
	byID map[string]*Failure
	// met holds the texts of Expect options that some failure had.
	met map[string]bool
	// known holds the links of known lines, by the id of their failure.
	known map[string]string

	hangs, costly int
	// refusedAndFailed counts the runs that failed after a refused call.
	refusedAndFailed int
}

type goalKey struct {
	kind wire.GoalKind
	name string
}

func newTally(target plan.Target) *tally {
	test := &Test{Package: target.Binary.Package.Path, Name: target.Test, Faults: map[string]int64{}}
	if cgo := target.Binary.Package.Cgo; len(cgo) > 0 {
		test.Notes = []string{"built with cgo for " + strings.Join(cgo, ", ") + "; C code is not simulated"}
	}
	return &tally{target: target, code: target.Binary.Code(), test: test, goals: map[goalKey]*Goal{}, byID: map[string]*Failure{}, met: map[string]bool{}, known: map[string]string{}}
}

// add counts all of a run but the causes of its failures.
func (t *tally) add(r wire.Result) {
	test := t.test
	test.Runs++
	t.addVerdict(r)
	test.Refused = addNew(test.Refused, r.Refused)
	test.Notes = addNew(test.Notes, r.Notes)
	test.Variables = addAll(test.Variables, r.Variables)
	if _, cut := cause.CutOff(r); cut {
		// How far it got depends on the host.
		test.Digest += scramble(0)
		return
	}
	test.Digest += scramble(r.Fingerprint)
	test.Simulated.add(Total{Rest: r.Elapsed})
	for _, fault := range r.Faults {
		test.Faults[fault.Name] += fault.N
	}
	for _, goal := range r.Goals {
		t.addGoal(goal)
	}
}

func (t *tally) addVerdict(r wire.Result) {
	switch {
	case len(r.Failures) > 0:
		t.test.Failed++
		if len(r.Refused) > 0 {
			t.refusedAndFailed++
		}
		if kind, _ := cause.CutOff(r); kind == wire.Hang || r.Failures[0].Kind == wire.Livelock && r.Patient {
			t.hangs++
		} else if slices.ContainsFunc(r.Failures, cause.Costly) {
			t.costly++
		}
	case r.Skipped:
		t.addSkip(r.Skip)
	case t.target.Workload && len(r.Workloads) == 0:
		t.addSkip("the test returned without calling explorer.Test")
	}
}

func (t *tally) addSkip(reason string) {
	if t.test.Skipped++; t.test.Skipped == 1 {
		t.test.Skip = strings.TrimSpace(reason)
	}
}

func (t *tally) addGoal(news wire.Goal) {
	key := goalKey{news.Kind, news.Name}
	goal := t.goals[key]
	if goal == nil {
		goal = &Goal{Kind: news.Kind, Name: news.Name}
		t.goals[key] = goal
		t.test.Goals = append(t.test.Goals, goal)
	}
	if !news.Hit {
		return
	}
	if news.Kind == wire.Maximize && (goal.Hits == 0 || news.Value > goal.Best) {
		goal.Best = news.Value
	}
	if goal.lastHit != t.test.Runs {
		goal.Hits, goal.lastHit = goal.Hits+1, t.test.Runs
	}
}

func addAll(list, texts []string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

// addNew is addAll up to maxNotes, after which the list says that it is not whole.
func addNew(list, texts []string) []string {
	if len(list) > maxNotes {
		return list
	}
	if list = addAll(list, texts); len(list) > maxNotes {
		list = append(list[:maxNotes], "and more")
	}
	return list
}

// scramble spreads a fingerprint over all bits, so that sums of different ones seldom agree.
func scramble(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	for range 3 {
		x = (x + 1) * odd
		x ^= x >> 29
	}
	return x
}

// exhausted says why more seeds would not be worth their time, or returns "".
func (t *tally) exhausted() string {
	switch {
	case t.hangs >= maxHangs:
		return fmt.Sprintf("%d runs hung or spun", t.hangs)
	case t.costly >= maxCostly:
		return fmt.Sprintf("%d runs went on until they reached a bound", t.costly)
	case len(t.test.Failures) >= maxDistinct:
		return fmt.Sprintf("it has %d distinct failures", len(t.test.Failures))
	}
	return ""
}

// looksUnsupported tells whether the failures so far may all be the simulation's fault.
func (t *tally) looksUnsupported() bool {
	return !t.target.Workload && t.refusedAndFailed > 0 && t.refusedAndFailed == t.test.Runs-t.test.Skipped
}

// conclude sets what can only be known after the last run.
func (t *tally) conclude() {
	test := t.test
	switch {
	case t.looksUnsupported():
		test.Status, test.Failures, test.Failed = Unsupported, nil, 0
	case len(test.Failures) > 0:
		test.Status = Failed
	case len(test.Errors) > 0:
		test.Status = Unsupported
	case test.Skipped == test.Runs:
		test.Status = Skipped
	default:
		test.Status = Passed
	}
	for _, text := range t.target.Expect {
		if !t.met[text] && (test.Status == Passed || test.Status == Failed) {
			test.Missing = append(test.Missing, text)
		}
	}
}
