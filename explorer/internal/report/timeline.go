package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/internal/model"
)

// Replay prints a replayed run: its timeline, its verdict, and how that compares with what was recorded.
// With switches, the timeline also says which goroutine runs when.
func (p Printer) Replay(o result.Replay, switches bool) {
	printf(p.Out, "%s %s, recipe %s\n", o.Code.Package, oneLine(o.Request.Test), corpus.FormatRecipe(o.Request.Noise))
	timeline(p.Out, o.Result.Events, switches)
	if o.Result.Truncated {
		printf(p.Out, "... the trace is too long, and the rest of it was not kept\n")
	}
	printf(p.Out, "\n")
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
		what(p.Out, "FAIL  "+o.Code.ID(o.Request.Test, f)+"  ", o.Code.Focus(f))
	}
	switch {
	case o.Stopped != nil:
		printf(p.Out, "%s\n", o.Stopped.Message)
		for _, stack := range o.Stopped.Stacks {
			stack.Frames = o.Code.Trim(stack.Frames)
			stacks(p.Out, indent, []model.Stack{stack})
		}
	case len(o.Result.Failures) > 0:
	case o.Result.Skipped:
		printf(p.Out, "skip  %s\n", oneLine(cmp.Or(strings.TrimSpace(o.Result.Skip), "no reason given")))
	default:
		printf(p.Out, "ok    the run passed, %s simulated\n", simulatedTime(o.Result.Elapsed.Seconds()))
	}
	for _, remark := range o.Remarks {
		printf(p.Out, "%s\n", remark)
	}
	// Where a run was cut off, its fingerprint means nothing.
	if _, cut := cause.CutOff(o.Result); !cut && o.Stopped == nil {
		printf(p.Out, "fingerprint %016x\n", o.Result.Fingerprint)
	}
}

// timeline prints a line for each event, and for each line of the run's own output.
func timeline(out io.Writer, events []model.Event, switches bool) {
	if len(events) == 0 {
		return
	}
	w := bufio.NewWriter(out)
	defer w.Flush()
	last := events[len(events)-1]
	timeWidth := len(clock(last.Time))
	seqWidth := len(strconv.Itoa(last.Seq)) + 1
	nodeWidth := 0
	for _, e := range events {
		nodeWidth = max(nodeWidth, len(e.Node))
	}
	row := func(e model.Event, seq, text string) {
		line := fmt.Sprintf("%*s %*s  ", timeWidth, clock(e.Time), seqWidth, seq)
		if nodeWidth > 0 {
			line += fmt.Sprintf("%-*s  ", nodeWidth, oneLine(e.Node))
		}
		printf(w, "%s%s\n", line, text)
	}
	// A line that is written in pieces is shown whole, unless something else comes between them.
	var partial string
	var began model.Event
	flush := func() {
		if partial != "" {
			row(began, "", "| "+strings.TrimRight(partial, "\r\n"))
			partial = ""
		}
	}
	for _, e := range events {
		switch {
		case e.Kind == model.SwitchEvent && !switches:
		case e.Kind == pictureEvent:
			flush()
			row(e, "#"+strconv.Itoa(e.Seq), fmt.Sprintf("picture part=%s, which --html shows", detail(e, "part")))
		case e.Kind == model.OutputEvent && len(e.Details) > 0:
			if e.Node != began.Node {
				flush()
			}
			for piece := range strings.Lines(e.Details[0].Value) {
				if partial == "" {
					began = e
				}
				partial += piece
				if strings.HasSuffix(piece, "\n") {
					flush()
				}
			}
		case e.Kind == model.SwitchEvent:
			flush()
			row(e, "", describeEvent(e))
		default:
			flush()
			row(e, "#"+strconv.Itoa(e.Seq), describeEvent(e))
		}
	}
	flush()
}

func clock(t time.Duration) string {
	return fmt.Sprintf("%d.%06ds", t/time.Second, t%time.Second/time.Microsecond)
}

func describeEvent(e model.Event) string {
	words := []string{oneLine(e.Kind)}
	for _, d := range e.Details {
		value := d.Value
		if value == "" || strings.ContainsFunc(value, func(r rune) bool { return r == '"' || unicode.IsSpace(r) }) {
			value = strconv.Quote(value)
		}
		if d.Key != "" {
			value = oneLine(d.Key) + "=" + value
		}
		words = append(words, value)
	}
	return strings.Join(words, " ")
}
