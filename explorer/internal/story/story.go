// Package story turns a trace into the lines that a person reads, and picks among them. It runs and prints nothing.
package story

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/seedsweep/seedsweep/internal/model"
)

// Workload is the name of the node that the test itself runs on, which events leave empty.
const Workload = "workload"

// pictureEvent is a piece of an HTML page for the report to show, with details "part", from 0, and "html".
const pictureEvent = "picture"

// A Class says what part a line plays. The HTML page uses it as it is.
type Class string

// The classes. Traffic and Schedule are folded until a reader asks for them.
const (
	Action   Class = "action"
	Fault    Class = "fault"
	Loss     Class = "loss"
	Log      Class = "log"
	Failure  Class = "failure"
	Sync     Class = "sync"
	Traffic  Class = "traffic"
	Schedule Class = "schedule"
	Gap      Class = "gap"
	Other    Class = "other"
)

func classOf(kind string) Class {
	switch kind {
	case "action":
		return Action
	case "fault", "fault_ended", "calm", "disk_fault", "link_cut", "link_healed", "node_paused", "node_resumed", "buggify":
		return Fault
	case "node_crashed", "node_wiped", "unsynced_lost":
		return Loss
	case "failure":
		return Failure
	case "synced":
		return Sync
	case "message_sent", "message_delivered", "message_duplicated", "message_dropped", "connection_opened", "connection_failed", "data_delivered":
		return Traffic
	case model.SwitchEvent, "stall", "chaos":
		return Schedule
	case model.GapEvent:
		return Gap
	}
	return Other
}

// A Line is an event, or a line that a program printed.
type Line struct {
	// Seq is zero for what has no number of its own.
	Seq   int
	Time  time.Duration
	Class Class
	// Node is empty for the workload and for the world as a whole.
	Node string
	Text string
	// Event is what the line began with.
	Event *model.Event
	// Repeats counts the lines like it that it stands for, and Until is the time of the last.
	Repeats int
	Until   time.Duration
}

// Lines returns a trace as lines. An action has its values, and output is cut at its newlines.
func Lines(events []model.Event) []Line {
	lines := make([]Line, 0, len(events))
	// unfinished has the index of each node's line of output that has had no newline yet.
	unfinished := map[string]int{}
	for i := range events {
		e := &events[i]
		last := len(lines) - 1
		switch {
		case e.Kind == model.OutputEvent:
			lines = appendOutput(lines, e, unfinished)
		case e.Kind == "value" && last >= 0 && lines[last].Class == Action && lines[last].Node == e.Node && lines[last].Time == e.Time:
			lines[last].Text += " " + word(model.Detail{Key: Detail(e, "name"), Value: Detail(e, "value")})
		case e.Kind == pictureEvent && Detail(e, "part") != "0":
		default:
			lines = append(lines, lineOf(e))
		}
	}
	for i := range lines {
		if l := &lines[i]; l.Class == Log {
			l.Text = WithoutColours(strings.TrimRight(l.Text, "\r\n"))
		}
	}
	return lines
}

func lineOf(e *model.Event) Line {
	l := Line{Seq: e.Seq, Time: e.Time, Class: classOf(e.Kind), Node: e.Node, Event: e}
	switch e.Kind {
	case pictureEvent:
		l.Text = "picture, which --html shows"
	case model.GapEvent:
		l.Text = "... " + Detail(e, "events") + " events are left out here; --from and --until show any stretch"
	default:
		l.Text = Describe(*e)
	}
	if e.Kind == model.SwitchEvent || e.Kind == model.GapEvent {
		l.Seq = 0
	}
	return l
}

// appendOutput puts a line that is written in pieces where it began, unless time passes between them.
func appendOutput(lines []Line, e *model.Event, unfinished map[string]int) []Line {
	const pause = 10 * time.Millisecond
	for piece := range strings.Lines(Detail(e, "text")) {
		i, open := unfinished[e.Node]
		if !open || e.Time-lines[i].Time > pause || len(lines[i].Text) > maxJoined {
			i = len(lines)
			lines = append(lines, Line{Time: e.Time, Class: Log, Node: e.Node, Event: e})
		}
		lines[i].Text += piece
		unfinished[e.Node] = i
		if strings.HasSuffix(piece, "\n") {
			delete(unfinished, e.Node)
		}
	}
	return lines
}

// maxJoined bounds the copying for output that comes a byte at a time and has no newlines.
const maxJoined = 16 << 10

// colours matches the sequences that set a terminal's colours and styles (SGR, in ECMA-48).
var colours = regexp.MustCompile("\x1b\\[[0-9;:]*m")

// WithoutColours returns what a program printed, less its colours.
func WithoutColours(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return colours.ReplaceAllString(text, "")
}

// Describe returns an event's kind and details, on one line.
func Describe(e model.Event) string {
	words := []string{e.Kind}
	for _, d := range e.Details {
		words = append(words, word(d))
	}
	return strings.ReplaceAll(strings.Join(words, " "), "\n", `\n`)
}

func word(d model.Detail) string {
	value := d.Value
	if value == "" || strings.ContainsFunc(value, func(r rune) bool { return r == '"' || unicode.IsSpace(r) }) {
		value = quote(value)
	}
	if d.Key == "" {
		return value
	}
	return strings.ReplaceAll(d.Key, "\n", `\n`) + "=" + value
}

// quote spares a reader the backslashes of quoted JSON.
func quote(text string) string {
	if strings.Contains(text, `"`) && strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

// Detail returns the value of one of an event's details, or "".
func Detail(e *model.Event, key string) string {
	for _, d := range e.Details {
		if d.Key == key {
			return d.Value
		}
	}
	return ""
}

// Ends returns the nodes that a line of Traffic goes from and to.
func (l Line) Ends() (from, to string) {
	own, peer := cmp.Or(l.Node, Workload), Detail(l.Event, "peer")
	switch l.Event.Kind {
	case "data_delivered":
		return peer, own
	case "connection_opened", "connection_failed":
		return own, peer
	}
	return Detail(l.Event, "from"), Detail(l.Event, "to")
}

// Nodes returns those that a line concerns. It returns none for a line about the whole world.
func (l Line) Nodes() []string {
	switch kind := l.Event.Kind; {
	case l.Class == Traffic, kind == "link_cut", kind == "link_healed":
		from, to := l.Ends()
		return []string{from, to}
	case kind == "fault", kind == "fault_ended":
		return struck(l.Event)
	case kind == "calm", l.Class == Gap:
		return nil
	}
	return []string{cmp.Or(l.Node, Workload)}
}

// struck returns the nodes of a fault's event, and its peers if it has any.
func struck(e *model.Event) []string {
	nodes, second, _ := strings.Cut(Detail(e, "on"), " ")
	if second != "" && !model.FaultKind(Detail(e, "name")).OnOneNode() {
		nodes += "," + second
	}
	return strings.Split(nodes, ",")
}

// Pictures returns the whole pages that a run has logged.
func Pictures(events []model.Event) (pictures []string) {
	for i := range events {
		e := &events[i]
		if e.Kind != pictureEvent {
			continue
		}
		if Detail(e, "part") == "0" || len(pictures) == 0 {
			pictures = append(pictures, "")
		}
		pictures[len(pictures)-1] += Detail(e, "html")
	}
	return pictures
}
