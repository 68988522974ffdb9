package story

import (
	"regexp"
	"slices"
	"strings"
)

// A Parting is how two runs that began alike differ.
type Parting struct {
	// Shared is how both began, but for lines that a Filter folds.
	Shared []Line
	// First and Second are the later lines that one has, and the other has not, or not as often.
	First, Second []Line
	// Messages are those that only the first run sends, once each, unless First has them.
	Messages []Line
}

// Part compares two runs. It sets times aside, since a small change shifts all that follow it.
func Part(first, second []Line) Parting {
	// Where only the schedule or the traffic differs, that is the story.
	var p Parting
	first, second = slices.DeleteFunc(slices.Clone(first), isVerdict), slices.DeleteFunc(slices.Clone(second), isVerdict)
	for _, f := range []Filter{{}, {Traffic: true}, {Traffic: true, Schedule: true}} {
		a, _ := f.Apply(first)
		b, _ := f.Apply(second)
		n := 0
		for n < min(len(a), len(b)) && gist(a[n]) == gist(b[n]) {
			n++
		}
		p = Parting{Shared: a[:n], First: surplus(a[n:], b[n:]), Second: surplus(b[n:], a[n:])}
		// A passing run goes on for longer, so what it alone has tells only if it is a log line.
		if slices.ContainsFunc(p.First, func(l Line) bool { return l.Class != Failure && l.Class != Sync }) ||
			slices.ContainsFunc(p.Second, func(l Line) bool { return l.Class == Log }) {
			break
		}
	}
	if !slices.ContainsFunc(p.First, isMessage) {
		p.Messages = distinct(surplus(messagesOf(first), messagesOf(second)))
	}
	return p
}

// isMessage leaves out a datagram's delivery, which would only repeat its sending.
func isMessage(l Line) bool {
	return l.Class == Traffic && (l.Event.Kind == "message_sent" || l.Event.Kind == "data_delivered")
}

func messagesOf(lines []Line) []Line {
	return slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return !isMessage(l) })
}

func distinct(lines []Line) []Line {
	seen := map[string]bool{}
	return slices.DeleteFunc(lines, func(l Line) bool {
		repeated := seen[gist(l)]
		seen[gist(l)] = true
		return repeated
	})
}

// isVerdict tells the lines with which package testing ends a run.
func isVerdict(l Line) bool {
	return l.Class == Log && l.Node == "" && (l.Text == "PASS" || l.Text == "FAIL" || strings.HasPrefix(l.Text, "--- FAIL: "))
}

// surplus returns the lines that have no counterpart among some others.
func surplus(lines, others []Line) (left []Line) {
	counts := map[string]int{}
	for _, l := range others {
		counts[gist(l)]++
	}
	for _, l := range lines {
		key := gist(l)
		counts[key]--
		if counts[key] < 0 {
			left = append(left, l)
		}
	}
	return left
}

// incidental matches what differs between two log lines that say the same: a time of day, a duration, a time in
// seconds, an address in memory, or a port that the kernel picked.
var incidental = regexp.MustCompile(`\d\d:\d\d:\d\d([.,]\d+)?|(\d+(\.\d+)?(ns|µs|us|ms|s|m|h))+\b|\d{10}\.\d+|0x[0-9a-f]+|:\d{5}\b`)

func gist(l Line) string {
	if l.Class == Log {
		return l.Node + " | " + incidental.ReplaceAllString(l.Text, "")
	}
	if l.Class == Traffic { // its number and its port shift with all that came before
		from, to := l.Ends()
		return strings.Join([]string{l.Event.Kind, from, to, Detail(l.Event, "bytes"), Detail(l.Event, "text")}, " ")
	}
	return l.Node + " " + l.Text
}
