package sweep

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// The sweep of a test stops at these counts of what fails it.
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

	// storedIDs maps the id of a failure to the coarse one that it is stored under.
	storedIDs map[string]string

	hangs, costly int
	// refusedAndFailed counts the runs that failed after a refused call.
	refusedAndFailed int
}

type goalKey struct {
	kind wire.GoalKind
	name string
}

func newTally(target plan.Target) *tally {
	test := &Test{Package: target.Binary.Package.Path, Name: target.Test, Faults: map[string]int64{}, KeptOnly: target.KeptOnly}
	if cgo := target.Binary.Package.Cgo; len(cgo) > 0 {
		test.Notes = []string{"built with cgo for " + strings.Join(cgo, ", ") + "; C may only compute, and its system calls are refused"}
	}
	return &tally{target: target, code: target.Binary.Code(), test: test, goals: map[goalKey]*Goal{}, byID: map[string]*Failure{}, met: map[string]bool{}, known: map[string]string{}, storedIDs: map[string]string{}}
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
	if len(r.Failures) == 0 { // a run that failed may have ended before a fault or a check was due
		test.addChances(r.Asked, r.Checks)
	}
	for _, w := range r.Workloads {
		if strings.HasPrefix(w.Test, t.target.Test+"/") && !slices.Contains(t.target.Inner, w.Test) {
			test.Doubts = addNew(test.Doubts, []string{"the workload of " + w.Test + " never ran: a workload must not be inside another, and its test must reach it on every seed"})
		}
	}
}

func (t *Test) addChances(asked []wire.Count, checks []wire.Checks) {
	t.Asked, t.Checks = orEmpty(t.Asked), orEmpty(t.Checks)
	for _, family := range asked {
		t.Asked[family.Name] += family.N
	}
	for _, c := range checks {
		sum := t.Checks[c.Invariant]
		t.Checks[c.Invariant] = wire.Checks{Invariant: c.Invariant, Made: sum.Made + c.Made, Missed: sum.Missed + c.Missed}
	}
}

// addCost counts a run that fails the sweep toward its early end. Any other must not end it: the next may have a new bug.
func (t *tally) addCost(r wire.Result) {
	if kind, _ := cause.CutOff(r); kind == model.Hang || r.Slow {
		t.hangs++
	} else if slices.ContainsFunc(r.Failures, cause.Costly) {
		t.costly++
	}
}

func (t *tally) addVerdict(r wire.Result) {
	switch {
	case len(r.Failures) > 0:
		t.test.Failed++
		if len(r.Refused) > 0 {
			t.refusedAndFailed++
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
	case len(t.test.Failures) >= maxDistinct && t.test.distinct() >= maxDistinct:
		return fmt.Sprintf("it has %d distinct failures", len(t.test.Failures))
	}
	return ""
}

// distinct counts the failures that fail the sweep.
func (t *Test) distinct() (n int) {
	for _, f := range t.Failures {
		if f.Fails() {
			n++
		}
	}
	return n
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
		test.Status = Unsupported
	case len(test.Failures) > 0:
		test.Status = Failed
	case len(test.Errors) > 0:
		test.Status = Unsupported
	case test.Skipped == test.Runs && test.Runs > 0:
		test.Status = Skipped
	default:
		test.Status = Passed
	}
	for i, kept := range test.Regressions {
		if f := t.byID[kept.id]; f != nil && f.Count > 0 && !kept.Fails {
			test.Regressions[i].Verdict, test.Regressions[i].Fails = "passed, but the bug is still there: a seed of this sweep has it", true
		}
	}
	for _, text := range t.target.Expect {
		if !t.met[text] && (test.Status == Passed || test.Status == Failed) && !test.KeptOnly {
			test.Missing = append(test.Missing, text)
		}
	}
}

// judge settles what only the whole sweep can show, which a shard leaves to the merge.
func (t *Test) judge(whole bool) {
	if whole {
		for _, name := range slices.Sorted(maps.Keys(t.Asked)) {
			if t.Asked[name] >= wire.EnoughChances && t.Faults[name] == 0 {
				t.Unstruck = append(t.Unstruck, name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(t.Checks)) {
			if c := t.Checks[name]; c.Missed > c.Made {
				t.Doubts = append(t.Doubts, fmt.Sprintf("the invariant %q was blocked %d of the %d times that it was due", name, c.Missed, c.Made+c.Missed))
			}
		}
	}
	switch {
	case t.Status != Passed && t.Status != Skipped:
	case len(t.Unstruck) > 0:
		t.Status = Failed
	case len(t.Doubts) > 0:
		t.Status = Inconclusive
	}
}
