package cause

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// CutOff returns the kind of failure, hang or memory, if the run was ended by a measure of the real
// machine. Where such a run ends is not the recipe's to fix.
func CutOff(result wire.Result) (model.Kind, bool) {
	for _, f := range result.Failures {
		if f.Kind == model.Hang || f.Kind == model.Memory {
			return f.Kind, true
		}
	}
	return "", false
}

// Repeats tells whether two runs of one recipe did the same. It reads no source, which may have been edited.
func (c Code) Repeats(a, b wire.Result) bool {
	kindA, cutA := CutOff(a)
	kindB, cutB := CutOff(b)
	if cutA || cutB {
		return kindA == kindB
	}
	return a.Fingerprint == b.Fingerprint && a.Elapsed == b.Elapsed && a.Draws == b.Draws && a.Skipped == b.Skipped &&
		slices.EqualFunc(a.Failures, b.Failures, func(f, g model.Failure) bool { return c.CoarseID("", f) == c.CoarseID("", g) })
}

// Nondeterminism returns the failure of a recipe that gave the runs a and b. If they were traced,
// it names the first event that differs.
func Nondeterminism(a, b wire.Result) model.Failure {
	lines := []string{"two runs of one recipe differ", "one run:   " + outcome(a), "the other: " + outcome(b)}
	if x, y, ok := firstDifference(a.Events, b.Events); ok {
		lines = append(lines, "the first event that differs:", "  one run:   "+x, "  the other: "+y)
	} else if len(a.Events)+len(b.Events) > 0 {
		lines = append(lines, "their events are the same; they part after the last one")
	}
	return model.Failure{Kind: model.Nondeterminism, Message: strings.Join(lines, "\n")}
}

func outcome(r wire.Result) string {
	verdict := "passed"
	if len(r.Failures) > 0 {
		message, _, _ := strings.Cut(r.Failures[0].Message, "\n")
		verdict = fmt.Sprintf("%s: %s", r.Failures[0].Kind, message)
	} else if r.Skipped {
		verdict = "skipped"
	}
	return fmt.Sprintf("%s (after %v and %d draws, fingerprint %016x)", verdict, r.Elapsed, r.Draws, r.Fingerprint)
}

// firstDifference describes the first events at which two traces part. Output may hold addresses,
// which differ harmlessly, so its text counts only when nothing else differs.
func firstDifference(a, b []model.Event) (x, y string, ok bool) {
	for _, withOutput := range []bool{false, true} {
		same := func(e, f model.Event) bool {
			return e.Fingerprint == f.Fingerprint && e.Kind == f.Kind && e.Time == f.Time && e.Node == f.Node &&
				(e.Kind == model.OutputEvent && !withOutput || slices.Equal(e.Details, f.Details))
		}
		for i := range max(len(a), len(b)) {
			if i >= len(a) || i >= len(b) || !same(a[i], b[i]) {
				return describe(a, i), describe(b, i), true
			}
		}
	}
	return "", "", false
}

func describe(events []model.Event, i int) string {
	if i >= len(events) {
		return "no more events"
	}
	e := events[i]
	text := fmt.Sprintf("#%d at %v %s", e.Seq, e.Time, e.Kind)
	if e.Node != "" {
		text += " on " + e.Node
	}
	for _, d := range e.Details {
		text += fmt.Sprintf(" %s=%q", d.Key, d.Value)
	}
	return fmt.Sprintf("%s (fingerprint %016x)", text, e.Fingerprint)
}
