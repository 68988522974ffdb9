package report

import (
	"bufio"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/story"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/internal/model"
)

// Replay prints a replayed run: the lines of its timeline that pass a filter, its verdict, and how that compares
// with what was recorded.
func (p Printer) Replay(o result.Replay, filter story.Filter) {
	printf(p.Out, "%s %s, %s\n", o.Code.Package, oneLine(o.Request.Test), origin(o))
	lines, folded := filter.Apply(story.Lines(o.Result.Events))
	p.timeline("", lines, columnsFor(lines))
	if o.Result.Truncated {
		printf(p.Out, "... the trace is too long, and the rest of it was not kept; --from shows a later stretch\n")
	}
	if folded > 0 {
		p.paint(dim, "(%s of traffic not shown: add --traffic)\n", count(folded, "event"))
	}
	printf(p.Out, "\n")
	p.verdict(o)
}

func origin(o result.Replay) string {
	if o.Request.Scripted {
		return count(model.CountSteps(o.Request.Steps), "step") + " under the noise " + corpus.FormatRecipe(o.Request.Noise)
	}
	return "recipe " + corpus.FormatRecipe(o.Request.Noise)
}

func (p Printer) verdict(o result.Replay) {
	if len(o.Result.Refused) > 0 {
		printf(p.Out, "not simulated: %s\n", strings.Join(o.Result.Refused, ", "))
	}
	for _, note := range o.Result.Notes {
		printf(p.Out, "note: %s\n", oneLine(note))
	}
	for _, text := range o.Result.Unused {
		printf(p.Out, "not used: %s\n", oneLine(text))
	}
	for _, f := range o.Result.Failures {
		p.what(red, "FAIL  "+o.Code.ID(o.Request.Test, f)+"  ", o.Code.Focus(f))
	}
	switch {
	case o.Stopped != nil:
		printf(p.Out, "%s\n", o.Stopped.Message)
		for _, s := range o.Stopped.Stacks {
			stack(p.Out, indent, []model.Stack{o.Code.TrimStack(s)}, fullLimits.frames)
		}
	case len(o.Result.Failures) > 0:
	case o.Result.Skipped:
		printf(p.Out, "skip  %s\n", oneLine(cmp.Or(strings.TrimSpace(o.Result.Skip), "no reason given")))
	default:
		p.paint(green, "ok    the run passed, %s simulated\n", simulatedTime(o.Result.Elapsed.Seconds()))
	}
	for _, remark := range o.Remarks {
		printf(p.Out, "%s\n", remark)
	}
	// Where a run was cut off, its fingerprint means nothing.
	if _, cut := cause.CutOff(o.Result); !cut && o.Stopped == nil {
		printf(p.Out, "fingerprint %016x\n", o.Result.Fingerprint)
	}
}

// columns are the widths of a timeline's.
type columns struct{ time, seq, node int }

func columnsFor(lines []story.Line) (c columns) {
	var latest time.Duration
	highest := 0
	for _, l := range lines {
		latest, highest = max(latest, l.Time), max(highest, l.Seq)
		c.node = max(c.node, len(l.Node))
	}
	c.time, c.seq = len(clock(latest)), len(strconv.Itoa(highest))+1
	return c
}

var classColours = map[story.Class]colour{
	story.Action: bold, story.Fault: yellow, story.Loss: red, story.Failure: red, story.Traffic: dim, story.Schedule: dim, story.Gap: dim,
}

func (p Printer) timeline(indent string, lines []story.Line, c columns) {
	w := bufio.NewWriter(p.Out)
	defer w.Flush()
	p.Out = w
	for _, l := range lines {
		seq := ""
		if l.Seq > 0 {
			seq = "#" + strconv.Itoa(l.Seq)
		}
		head := fmt.Sprintf("%*s %*s  ", c.time, clock(l.Time), c.seq, seq)
		if c.node > 0 {
			head += fmt.Sprintf("%-*s  ", c.node, oneLine(l.Node))
		}
		p.paint(classColours[l.Class], "%s%s%s\n", indent, head, textOf(l))
	}
}

func textOf(l story.Line) string {
	switch {
	case l.Class == story.Log:
		return "| " + l.Text
	case l.Repeats > 0:
		return fmt.Sprintf("%s (%d times, until %s)", l.Text, 1+l.Repeats, clock(l.Until))
	}
	return l.Text
}

func clock(t time.Duration) string {
	return fmt.Sprintf("%d.%06ds", t/time.Second, t%time.Second/time.Microsecond)
}
