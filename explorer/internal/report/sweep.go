package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A Printer writes reports as text.
type Printer struct {
	Out io.Writer
	// Program is how the user runs explore, and Corpus is its --corpus. Printed commands use both.
	Program, Corpus string
	// Brief leaves out detail, and keeps the failures of a sweep for its end.
	Brief, Colour bool
}

const indent = "      "

// Test prints what a sweep showed of one test.
func (p Printer) Test(t *result.Test) {
	p.overview(t)
	if p.Brief {
		return
	}
	for _, f := range t.Failures {
		printf(p.Out, "\n")
		p.failure(f, fmt.Sprintf("%d of %s", f.Count, count(t.Runs, "run")))
	}
	if len(t.Failures) > 0 {
		printf(p.Out, "\n")
	}
}

// overview prints all of that but the failures.
func (p Printer) overview(t *result.Test) {
	label, outcome := headline(t)
	p.paint(labelColours[label], "%-5s", label)
	printf(p.Out, " %s %s: %s\n", t.Package, oneLine(t.Name), oneLine(outcome))
	detail := func(label, text string) {
		if text != "" {
			printf(p.Out, "%s%s: %s\n", indent, label, oneLine(text))
		}
	}
	detail("stopped early", t.Stopped)
	if t.Skipped > 0 && t.Status != result.Skipped {
		detail(count(t.Skipped, "run")+" skipped", cmp.Or(t.Skip, "no reason given"))
	}
	detail("not simulated", strings.Join(t.Refused, ", "))
	if t.Guided > 0 {
		detail("guided", count(t.Guided, "run")+", from "+count(t.States, "state"))
	}
	if !p.Brief {
		detail("faults", faults(t.Faults))
		for _, goal := range t.Goals {
			detail("goal", describeGoal(goal))
		}
	}
	for _, kept := range t.Regressions {
		if kept.Accepted != "" && !kept.Fails {
			kept.Verdict += "; to find out whether it is fixed, remove its known line"
		}
		detail("kept", kept.Path+" "+kept.Verdict)
	}
	for _, name := range t.Unstruck {
		detail("unused fault", "the workload asks for "+name+" faults, but they had nothing to strike in any run")
	}
	for _, doubt := range t.Doubts {
		detail("not judged", doubt)
	}
	for _, note := range t.Notes {
		detail("note", note)
	}
	for _, text := range t.Missing {
		detail("note", fmt.Sprintf("the expected failure %q did not occur", text))
	}
	for _, err := range t.Errors {
		block(p.Out, indent, "error: "+err)
	}
}

var labelColours = map[string]colour{"ok": green, "FAIL": red, "ERROR": red, "known": yellow, "n/a": yellow, "???": yellow}

func headline(t *result.Test) (label, outcome string) {
	simulated := simulatedTime(t.Simulated.Seconds()) + " simulated"
	failed := fmt.Sprintf("%d of %s failed", t.Failed, count(t.Runs, "run"))
	if t.KeptOnly {
		failed = "a kept reproducer failed"
		simulated = "and no seeds were swept"
	} else if t.Failed == 0 && slices.ContainsFunc(t.Regressions, func(r result.Regression) bool { return r.Fails }) {
		failed = count(t.Runs-t.Skipped, "run") + " passed, but a kept reproducer failed"
	}
	switch {
	case t.Status == result.Passed && t.KeptOnly:
		return "ok", "its kept reproducers passed, " + simulated
	case t.Status == result.Inconclusive:
		return "???", "inconclusive: nothing failed, but that proves too little"
	case t.Status == result.Passed:
		return "ok", fmt.Sprintf("%s passed, %s", count(t.Runs-t.Skipped, "run"), simulated)
	case t.Status == result.Skipped:
		return "skip", cmp.Or(t.Skip, "skipped, with no reason given")
	case t.Status == result.Unsupported && len(t.Errors) > 0:
		return "ERROR", "could not run"
	case t.Status == result.Unsupported:
		return "n/a", "unsupported: every run failed after a call that is not simulated"
	case t.Unexpected():
		return "FAIL", failed + ", " + simulated
	case t.Fails():
		return "FAIL", "faults that it asks for never struck in " + count(t.Runs, "run")
	}
	return "known", failed + " as expected, " + simulated
}

// simulatedTime shows about three digits. A sweep's total can be more than a time.Duration holds.
func simulatedTime(seconds float64) string {
	if seconds > 1000*3600 {
		return fmt.Sprintf("%.0fh", seconds/3600)
	}
	d, unit := time.Duration(seconds*1e9), time.Duration(1)
	for d/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

func faults(counts map[string]int64) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if n := counts[name]; n > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", name, n))
		} else {
			parts = append(parts, name+" never fired")
		}
	}
	return strings.Join(parts, ", ")
}

func describeGoal(g *result.Goal) string {
	switch {
	case g.Hits == 0:
		return fmt.Sprintf("%q was never reached", g.Name)
	case g.Kind == wire.Maximize:
		return fmt.Sprintf("%q reached %d", g.Name, g.Best)
	}
	return fmt.Sprintf("%q in %s", g.Name, count(g.Hits, "run"))
}

// MissedGoals prints the goals that no run of the sweep reached.
func (p Printer) MissedGoals(goals []result.DeclaredGoal) {
	if len(goals) > 0 {
		printf(p.Out, "%s that no run reached:\n", count(len(goals), "goal"))
	}
	for _, g := range goals {
		printf(p.Out, "%s%s\n", indent, strings.TrimSpace(fmt.Sprintf("%q  %s", g.Name, oneLine(g.Place))))
	}
}

// Summary prints the end of a sweep: the failures that have been kept for it, the totals, and a list of the failures.
// Those that matter most come last, where they stay on the screen. took may be zero.
func (p Printer) Summary(s result.Summary, took time.Duration) {
	if !slices.ContainsFunc(s.Tests, func(t *result.Test) bool { return t.Stopped == result.FailFast }) {
		p.MissedGoals(s.MissedGoals())
	}
	failures := distinct(byUrgency(s))
	slices.SortStableFunc(failures, func(a, b failureOf) int { return cmp.Compare(urgency(a.failure), urgency(b.failure)) })
	if p.Brief && len(failures) > 0 {
		var last *result.Test
		for _, item := range failures {
			printf(p.Out, "\n")
			if item.test != last && len(s.Tests) > 1 {
				p.paint(bold, "%s %s\n", item.test.Package, oneLine(item.test.Name))
			}
			last = item.test
			p.failure(item.failure, fmt.Sprintf("%d of %s", item.failure.Count, count(item.test.Runs, "run")))
		}
		printf(p.Out, "\n")
	}
	printf(p.Out, "%s\n", totals(s.Tests, took))
	for _, item := range failures {
		c, prefix := heading(item.failure)
		p.paint(c, "%s%s", prefix, clip(titleOf(item.failure.Failure), maxTitle))
		printf(p.Out, "  (%s)\n", oneLine(item.test.Name))
	}
}

// distinct keeps the first of each failure, which a test may have on several builds.
func distinct(all []failureOf) []failureOf {
	seen := map[[3]string]bool{}
	return slices.DeleteFunc(all, func(item failureOf) bool {
		key := [3]string{item.test.Package, item.test.Name, item.failure.ID}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// statusOrder goes from the status that matters least in a summary to the one that matters most.
var statusOrder = []result.Status{result.Skipped, result.Passed, result.Inconclusive, result.Unsupported, result.Failed}

// totals counts each test and failure once. A test has a further result for each other build that its kept
// reproducers need, such as one with --race.
func totals(tests []*result.Test, took time.Duration) string {
	type testKey struct{ pkg, name string }
	type failureKey struct {
		testKey
		id string
	}
	byTest := map[testKey]result.Status{}
	excused := map[failureKey]bool{}
	runs := 0
	for _, t := range tests {
		test := testKey{t.Package, t.Name}
		if slices.Index(statusOrder, t.Status) >= slices.Index(statusOrder, byTest[test]) {
			byTest[test] = t.Status
		}
		runs += t.Runs
		for _, f := range t.Failures {
			failure := failureKey{test, f.ID}
			soFar, seen := excused[failure]
			excused[failure] = !f.Fails() && (soFar || !seen)
		}
	}
	statuses := map[result.Status]int{}
	for _, status := range byTest {
		statuses[status]++
	}
	failures, expected := len(excused), 0
	for _, isExcused := range excused {
		if isExcused {
			expected++
		}
	}
	var parts []string
	for _, status := range []result.Status{result.Passed, result.Failed, result.Skipped, result.Unsupported, result.Inconclusive} {
		if n := statuses[status]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, status))
		}
	}
	line := count(runs, "run") + " of " + count(len(byTest), "test")
	if took > 0 {
		line += " in " + took.Round(100*time.Millisecond).String()
	}
	line += ": " + strings.Join(parts, ", ")
	if failures > 0 {
		line += "; " + count(failures, "distinct failure")
	}
	if expected > 0 {
		line += fmt.Sprintf(", %d expected", expected)
	}
	return line
}

// Error returns an error as plain text. That of a binary which died while booting has what it printed,
// and where it was.
func Error(err error) string {
	var b strings.Builder
	printf(&b, "%v\n", err)
	if boot, ok := errors.AsType[*result.BootError](err); ok {
		block(&b, "  | ", cause.LastOutput(boot.Result.Events))
		for _, f := range boot.Result.Failures {
			stacks(&b, "  ", cause.Code{}.Focus(f).Stacks, fullLimits)
		}
	}
	return strings.TrimRight(b.String(), "\n")
}
