package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/story"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// Explanation prints what each line of a failure's script contributes, or when the noise decided, and then how the
// failing run differs from the nearest that passes.
func (p Printer) Explanation(r corpus.Record, e result.Explanation) {
	p.paint(red, "%s  %s\n\n", r.ID, titleOf(r.Failure))
	if len(e.Parts) > 0 {
		p.contributions(e)
	}
	if len(e.Curve.Samples) > 0 {
		p.curve(r.ID, e.Curve)
		printf(p.Out, "\n")
	}
	if e.Nearest == nil {
		printf(p.Out, "No run like it passed, so there is none to set beside it.\n")
		return
	}
	p.neighbour(e.Run, *e.Nearest)
}

func (p Printer) contributions(e result.Explanation) {
	printf(p.Out, "Its steps fail in %v runs under fresh noise. Without one line:\n\n", e.Rate)
	printf(p.Out, "  %-10s  %-11s  %s\n", "this run", "fresh noise", "line left out")
	for _, c := range e.Parts {
		own, fresh := "no failure", ""
		if c.Fails {
			own = "fails"
		}
		if c.Rate.Runs > 0 {
			fresh = c.Rate.String()
		}
		printf(p.Out, "  %-10s  %11s  %s\n", own, fresh, c.Line)
	}
	const fewFailures = 3
	if e.Rate.Failed == 0 {
		printf(p.Out, "\nThe failure needs its own noise, so only the first column says anything.\n")
	} else if e.Rate.Failed < fewFailures {
		printf(p.Out, "\nWith so few failures the second column says little. --runs takes larger samples.\n")
	}
	printf(p.Out, "\n")
}

func (p Printer) neighbour(failing wire.Result, n result.Neighbour) {
	if n.Without != "" {
		printf(p.Out, "The nearest run that passes lacks the line: %s\n", n.Without)
	} else {
		printf(p.Out, "The nearest run that passes has other noise after draw %d.\n", n.Draws)
	}
	parting := story.Part(story.Lines(failing.Events), story.Lines(n.Run.Events))
	const context = 3
	most := 6
	if !p.Brief {
		most = 40
	}
	widths := columnsFor(slices.Concat(parting.Shared, parting.First, parting.Second, parting.Messages))
	section := func(title string, lines []story.Line) {
		if len(lines) == 0 {
			return
		}
		p.paint(bold, "\n%s\n", title)
		p.timeline("  ", lines[:min(len(lines), most)], widths)
		if len(lines) > most {
			printf(p.Out, "  ... and %d more\n", len(lines)-most)
		}
	}
	section("Both runs come to:", parting.Shared[max(0, len(parting.Shared)-context):])
	failingEvents, failingLogs := splitLogs(parting.First)
	passingEvents, passingLogs := splitLogs(parting.Second)
	section("Then only the failing run has:", failingEvents)
	section("Only the passing run has:", passingEvents)
	section("Only the failing run logs:", failingLogs)
	section("Only the passing run logs:", passingLogs)
	section("Only the failing run sends:", parting.Messages)
}

func splitLogs(lines []story.Line) (events, logs []story.Line) {
	for _, l := range lines {
		if l.Class == story.Log {
			logs = append(logs, l)
		} else {
			events = append(events, l)
		}
	}
	const few = 6
	if len(events) > few { // or a server's routine syncs would crowd out the rest
		events = slices.DeleteFunc(events, func(l story.Line) bool { return l.Class == story.Sync })
	}
	return events, logs
}

// curve prints how the chance of failing rises along a run, and the events around the greatest rise.
func (p Printer) curve(id string, c result.Curve) {
	const barWidth, context = 20, 4
	events := slices.DeleteFunc(slices.Clone(c.Run.Events), func(e model.Event) bool { return e.Kind == model.OutputEvent })
	// before returns how many events had happened by a count of draws.
	before := func(draws uint64) int {
		n, _ := slices.BinarySearchFunc(events, draws+1, func(e model.Event, draws uint64) int { return int(min(e.Draws, draws)) - int(draws) })
		return n
	}
	describe := func(e model.Event) string {
		return strings.Join(strings.Fields(clock(e.Time)+" #"+strconv.Itoa(e.Seq)+" "+oneLine(e.Node)+" "+story.Describe(e)), " ")
	}
	last := func(draws uint64) string {
		if n := before(draws); n > 0 {
			return describe(events[n-1])
		}
		return "the start"
	}

	printf(p.Out, "The chance of failure %s, when the run is the same up to some draw and fresh seeds decide the rest:\n\n", id)
	printf(p.Out, "%8s  %-*s  %s\n", "draws", barWidth+5, "chance", "last event")
	for _, s := range c.Samples {
		printf(p.Out, "%8d  %3.0f%% %-*s  %.100s\n", s.Draws, 100*s.Chance(), barWidth, strings.Repeat("#", int(s.Chance()*barWidth+0.5)), last(s.Draws))
	}
	certain := c.Certain()
	if certain.Draws == 0 {
		printf(p.Out, "\nIt was certain from the start: all %d fresh seeds failed.\n", certain.Runs)
		return
	}
	low, high := c.Turning()
	printf(p.Out, "\nThe chance rose most, from %.0f%% to %.0f%%, here:\n", 100*low.Chance(), 100*high.Chance())
	from, to := before(low.Draws), before(high.Draws)
	for _, e := range events[max(0, from-context):from] {
		printf(p.Out, "    %s\n", describe(e))
	}
	printf(p.Out, "--> %s\n", drawRange(low.Draws+1, high.Draws))
	for _, e := range events[from:min(len(events), min(to, from+context)+context)] {
		printf(p.Out, "    %s\n", describe(e))
	}
	printf(p.Out, "\nIt was certain (%d of %d) from draw %d of %d, after %s\n", certain.Failed, certain.Runs, certain.Draws, c.Run.Draws, last(certain.Draws))
}

func drawRange(first, last uint64) string {
	if first == last {
		return fmt.Sprintf("draw %d", first)
	}
	return fmt.Sprintf("draws %d to %d", first, last)
}
