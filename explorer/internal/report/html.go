package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"html/template"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/internal/model"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
	//go:embed timeline.js
	pageScript string
)

// maxPageEvents bounds the events of a page. Each timeline keeps its end, which has the failure.
const maxPageEvents = 500_000

type page struct {
	Title      string
	Incomplete []string
	Tests      []pageTest
	Missed     []result.DeclaredGoal
	Failures   []pageFailure
	Style      template.CSS
	Script     template.JS
}

type pageTest struct {
	*result.Test
	Label, Outcome, FaultCounts string
	GoalLines                   []string
}

type pageFailure struct {
	*result.Finding
	Title, Standing, Commit, Command, Text, Details string
	Timeline                                        pageTimeline
	// Pictures are whole pages, which the run has logged.
	Pictures []string
	// Problem says why the timeline is not whole.
	Problem string
}

// A pageTimeline is read by timeline.js.
type pageTimeline struct {
	Lanes []string  `json:"lanes"`
	Rows  []pageRow `json:"rows"`
}

type pageRow struct {
	Time string `json:"t"`
	Seq  int    `json:"n,omitempty"`
	Lane int    `json:"l"`
	Kind string `json:"k"`
	Text string `json:"x"`
	// From is one more than the lane that a message comes from.
	From int `json:"f,omitempty"`
}

// HTML returns the report of --html: one page that needs nothing else.
func (p Printer) HTML(s result.Summary) ([]byte, error) {
	data := page{Title: totals(s.Tests, 0), Incomplete: incomplete(s), Missed: s.MissedGoals(), Style: template.CSS(pageStyle), Script: template.JS(pageScript)}
	for _, t := range s.Tests {
		label, outcome := headline(t)
		data.Tests = append(data.Tests, pageTest{Test: t, Label: label, Outcome: outcome, FaultCounts: faults(t.Faults), GoalLines: each(t.Goals, describeGoal)})
	}
	failures, room := byUrgency(s), maxPageEvents
	for i, item := range failures {
		f := item.failure
		shown := pageFailure{Finding: f, Title: title(f), Standing: standing(f), Commit: commit(f), Command: p.replayAlone(f)}
		shown.Details = p.capture(func(p Printer) {
			what(p.Out, "", f.Failure)
		})
		if f.Reproducer != nil {
			shown.Text = f.Reproducer.Format()
		}
		events, err := corpus.Store{Dir: p.Corpus}.Trace(f.Record)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			shown.Problem = err.Error()
		}
		shown.Timeline, shown.Pictures = lanes(events)
		if extra := len(shown.Timeline.Rows) - room/min(len(failures)-i, 4); extra > 0 {
			shown.Timeline.Rows = shown.Timeline.Rows[extra:]
			shown.Problem = "The first " + count(extra, "event") + " are left out; the replay prints them."
		}
		room -= len(shown.Timeline.Rows)
		data.Failures = append(data.Failures, shown)
	}
	var b bytes.Buffer
	err := template.Must(template.New("page").Parse(pageSource)).Execute(&b, data)
	return b.Bytes(), err
}

// lanes lays a trace out by node, and takes out the pictures that it carries.
func lanes(events []model.Event) (timeline pageTimeline, pictures []string) {
	timeline = pageTimeline{Lanes: []string{"workload"}, Rows: []pageRow{}}
	index := map[string]int{"": 0}
	for _, e := range events {
		if _, ok := index[e.Node]; !ok {
			index[e.Node] = len(timeline.Lanes)
			timeline.Lanes = append(timeline.Lanes, e.Node)
		}
	}
	for _, e := range events {
		row := pageRow{Time: clock(e.Time), Seq: e.Seq, Lane: index[e.Node], Kind: e.Kind, Text: describeEvent(e)}
		switch e.Kind {
		case model.SwitchEvent:
			continue
		case pictureEvent:
			if detail(e, "part") == "0" || len(pictures) == 0 {
				pictures = append(pictures, "")
			}
			pictures[len(pictures)-1] += detail(e, "html")
			continue
		case model.OutputEvent:
			row.Seq = 0
			row.Text = strings.TrimRight(detail(e, "text"), "\r\n")
		case "message_delivered", "data_delivered", "connection_opened", "message_dropped":
			from := index[cmp.Or(detail(e, "from"), detail(e, "peer"))]
			to := row.Lane
			if name := detail(e, "to"); name != "" {
				to = index[name]
			}
			row.From, row.Lane = from+1, to
		}
		row.Text = Plain(row.Text[:min(len(row.Text), 2000)])
		timeline.Rows = append(timeline.Rows, row)
	}
	return timeline, pictures
}

// pictureEvent is a piece of an HTML page for the report to show, with details "part", from 0, and "html".
const pictureEvent = "picture"

func detail(e model.Event, key string) string {
	for _, d := range e.Details {
		if d.Key == key {
			return d.Value
		}
	}
	return ""
}

type failureOf struct {
	test    *result.Test
	failure *result.Finding
}

// byUrgency returns the failures: first those that fail the sweep, and of those the new ones.
func byUrgency(s result.Summary) (all []failureOf) {
	for _, t := range s.Tests {
		for _, f := range t.Failures {
			all = append(all, failureOf{t, f})
		}
	}
	rank := func(f *result.Finding) string {
		return strconv.FormatBool(f.Expected || f.Allowed) + strconv.FormatBool(!f.New && !f.Jumped())
	}
	slices.SortStableFunc(all, func(a, b failureOf) int { return cmp.Compare(rank(a.failure), rank(b.failure)) })
	return all
}

func standing(f *result.Finding) string {
	switch {
	case f.Jumped():
		return "rate jumped"
	case f.Expected:
		return "expected"
	case f.New:
		return "new"
	}
	return "known"
}

func commit(f *result.Finding) string { return cmp.Or(f.Build.Commit, "unknown") }
