package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/internal/model"
)

// limits bound what one failure prints. Its record and reproducer have the rest.
type limits struct {
	messageLines, outputLines, scriptLines, frames int
	// Up to stacks different ones are printed whole. Of more, ofMany are, and each node gets so many lines of waits.
	stacks, ofMany, waits int
}

var (
	fullLimits  = limits{messageLines: 40, outputLines: 30, scriptLines: 40, frames: 12, stacks: 10, ofMany: 10, waits: math.MaxInt}
	briefLimits = limits{messageLines: 12, outputLines: 10, scriptLines: 16, frames: 4, stacks: 4, ofMany: 1, waits: 5}
)

func (p Printer) limits() limits {
	if p.Brief {
		return briefLimits
	}
	return fullLimits
}

// heading returns the colour and the words that go before a failure's title.
func heading(f *result.Finding) (colour, string) {
	switch {
	case f.Expected:
		return yellow, "  " + f.ID + "  expected "
	case f.Allowed:
		return yellow, "  " + f.ID + "  "
	}
	return red, "  " + f.ID + "  "
}

// failure prints a failure that occurred in the given number of runs.
func (p Printer) failure(f *result.Finding, runs string) {
	c, prefix := heading(f)
	p.what(c, prefix, f.Failure)
	block(p.Out, indent+"| ", lastLines(f.Output, p.limits().outputLines))
	switch {
	case f.MetWhile != "":
		printf(p.Out, "%smet while shrinking %s; no seed has had it\n", indent, f.MetWhile)
	case f.Count == 0 && f.KeptBySeed:
		printf(p.Out, "%sin a fresh seed that was tried for the kept reproducer %s, recipe %s; not in the sweep's own seeds\n", indent, f.Kept, corpus.FormatRecipe(f.Recipe))
	case f.Count == 0:
		printf(p.Out, "%sin the kept reproducer %s; not in the sweep's own seeds\n", indent, f.Kept)
	default:
		printf(p.Out, "%sin %s, first in run %d, recipe %s\n", indent, runs, f.FirstRun, corpus.FormatRecipe(f.Recipe))
	}
	if age := age(f); age != "" && p.Corpus != "" {
		printf(p.Out, "%s%s\n", indent, age)
	}
	if f.Accepted != "" {
		printf(p.Out, "%sknown: %s\n", indent, oneLine(f.Accepted))
	}
	if f.NeedsLag {
		printf(p.Out, "%sneeds a stall: time moved, by up to %v, while a goroutine was runnable; not seen with --stall 0\n", indent, f.Settings.MaxLag)
	}
	if f.BreaksRule != "" {
		printf(p.Out, "%sneeds the strict disk: on a common one, %s; these steps do not fail with --disk common\n", indent, oneLine(f.BreaksRule))
	}
	p.reproducer(f)
	label := "replay:"
	if f.Saved {
		printf(p.Out, "%s%s %s\n", indent, label, p.byID("replay", f.Record))
		label = "    or:"
	}
	if command := p.replayAlone(f); command != "" {
		printf(p.Out, "%s%s %s\n", indent, label, command)
	}
}

// age says how a failure compares with what the corpus had before its sweep, if that is known.
func age(f *result.Finding) string {
	switch {
	case f.Jumped():
		return fmt.Sprintf("already in the corpus, but its rate has JUMPED from %v", f.Before)
	case f.Allowed:
		return "already in the corpus, so it fails nothing"
	case f.Before != corpus.Rate{}:
		return "already in the corpus"
	case f.New:
		return "new to the corpus"
	}
	return ""
}

// what prints a failure's kind, message and stacks, with prefix before the first line.
func (p Printer) what(c colour, prefix string, f model.Failure) {
	_, rest, _ := strings.Cut(messageOf(f), "\n")
	p.paint(c, "%s%s\n", prefix, titleOf(f))
	block(p.Out, indent, firstLines(rest, p.limits().messageLines))
	stacks(p.Out, indent, f.Stacks, p.limits())
}

func lastLines(text string, n int) string {
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

func firstLines(text string, n int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	if len(lines) > n {
		lines = append(lines[:n], "... and "+count(len(lines)-n, "more line"))
	}
	return strings.Join(lines, "\n")
}

func (p Printer) reproducer(f *result.Finding) {
	r := f.Reproducer
	if r == nil || f.Kind == model.Nondeterminism || r.Body() == "" && f.StepsBefore == 0 && f.ReproducerPath == "" || f.Count == 0 && f.Kept != "" {
		return
	}
	var summary string
	switch {
	case !r.Scripted:
		summary = "the recipe alone"
	case len(r.Steps) == 0 && len(r.Exceptions) > 0:
		summary = "no steps; the plain schedule but for these"
	case len(r.Steps) == 0 && r.Fixed&model.FixedSchedule != 0:
		summary = "no steps, and no preemption"
	case f.StepsBefore == 0 && len(r.Steps) == 0:
		summary = "no steps, only a schedule"
	case f.ShrinkRuns == 0:
		summary = count(f.Steps, "step") + ", not shrunk"
	default:
		summary = fmt.Sprintf("%s, shrunk from %d in %s", count(f.Steps, "step"), f.StepsBefore, count(f.ShrinkRuns, "run"))
	}
	if r.Rate.Runs > 0 && len(r.Steps)+len(r.Holds) > 0 {
		summary += fmt.Sprintf("; fails %v under fresh noise", r.Rate)
	}
	show := func(title, path string, r *corpus.Reproducer) {
		if f.ReproducerPath == "" { // with no file to point to, print one that can be saved
			printf(p.Out, "%s%s:\n", indent, title)
			block(p.Out, indent+"  ", firstLines(r.Format(), 2*fullLimits.scriptLines))
		} else {
			printf(p.Out, "%s%s: %s\n", indent, title, path)
			block(p.Out, indent+"  ", firstLines(r.Body(), p.limits().scriptLines))
		}
	}
	show("reproducer ("+summary+")", f.ReproducerPath, r)
	for _, variant := range f.Variants {
		if p.Brief && variant.Path != "" {
			printf(p.Out, "%sanother way to the same failure: %s\n", indent, variant.Path)
		} else {
			show("another way to the same failure", variant.Path, variant.Reproducer)
		}
	}
	if f.Unfinished && f.Saved {
		printf(p.Out, "%sshrinking used up its budget; to go on: %s\n", indent, p.byID("shrink", f.Record))
	}
}

// Recorded prints a failure from the corpus.
func (p Printer) Recorded(f *result.Finding) {
	printf(p.Out, "%s %s\n", f.Package, oneLine(f.Test))
	p.failure(f, count(f.Count, "run"))
	printf(p.Out, "%sfound with %s, commit %s, binary %s\n", indent, f.Build.GoVersion, cmp.Or(f.Build.Commit, "unknown"), f.Build.Binary)
}

// List prints a table of recorded failures.
func (p Printer) List(records []corpus.Record) {
	if len(records) == 0 {
		printf(p.Out, "no failures in %s\n", p.Corpus)
		return
	}
	table := tabwriter.NewWriter(p.Out, 0, 0, 2, ' ', 0)
	printf(table, "ID\tPACKAGE\tTEST\tRUNS\tRECIPE\tFAILURE\n")
	for _, r := range records {
		message, _, _ := strings.Cut(messageOf(r.Failure), "\n")
		kind := string(r.Kind)
		if r.Expected {
			kind = "expected " + kind
		}
		printf(table, "%s\t%s\t%s\t%d\t%s\t%s: %.100s\n", r.ID, r.Package, oneLine(r.Test), r.Count, corpus.FormatRecipe(r.Recipe), kind, message)
	}
	_ = table.Flush() // as in printf
}
