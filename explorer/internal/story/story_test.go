package story

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// trace makes events of lines such as "3 a kind key=value", whose time is in seconds. A node "-" is none.
func trace(lines ...string) (events []model.Event) {
	for i, line := range lines {
		words := strings.Fields(line)
		at, _ := time.ParseDuration(words[0] + "s")
		e := model.Event{Seq: i + 1, Time: at, Node: strings.Trim(words[1], "-"), Kind: words[2]}
		for _, pair := range words[3:] {
			key, value, _ := strings.Cut(pair, "=")
			e.Details = append(e.Details, model.Detail{Key: key, Value: strings.NewReplacer("_", " ", "$", "\n").Replace(value)})
		}
		events = append(events, e)
	}
	return events
}

func want(t *testing.T, lines []Line, texts ...string) {
	t.Helper()
	var got []string
	for _, l := range lines {
		got = append(got, strings.TrimSpace(l.Node+" "+l.Text)+strings.Repeat("+", l.Repeats))
	}
	if !slices.Equal(got, texts) {
		t.Errorf("got %q, want %q", got, texts)
	}
}

func TestOutputOfTwoNodesIsNotMixed(t *testing.T) {
	lines := Lines(trace("0 a output text=\x1b[1;3", "0 b output text=one$tw", "0 a output text=1mred\x1b[0m$", "0 b output text=o$", "0 a output text=.", "9 a output text=late$"))
	want(t, lines, "a red", "b one", "b two", "a .", "a late")
}

func TestActionHasOnlyItsOwnValues(t *testing.T) {
	lines := Lines(trace("0 - action name=put", "0 - value name=key value=3", "0 - switch", "0 - value name=other value=4"))
	want(t, lines, "action name=put key=3", "switch", "value name=other value=4")
}

func TestFilter(t *testing.T) {
	lines := Lines(trace("1 a synced file=/f", "2 b data_delivered peer=a", "3 a synced file=/f", "4 - fault name=cut on=c_a", "5 a synced file=/f", "6 c failure"))
	kept, folded := Filter{}.Apply(lines)
	want(t, kept, "a synced file=/f+", `fault name=cut on="c a"`, "a synced file=/f", "c failure")
	if folded != 1 {
		t.Errorf("%d are folded", folded)
	}
	kept, _ = Filter{Traffic: true, Nodes: []string{"A"}, From: 2 * time.Second, Until: 4 * time.Second}.Apply(lines)
	want(t, kept, "b data_delivered peer=a", "a synced file=/f", `fault name=cut on="c a"`, "c failure")
}

func TestSpans(t *testing.T) {
	var got []string
	for _, s := range Spans(Lines(trace(
		"1 - fault name=partition on=a_b for=1h", "2 a node_paused", "3 - fault name=crash on=a for=1h", "3 a node_crashed how=killed",
		"4 - fault_ended name=partition on=a_b", "5 a node_restarted", "6 - fault name=flip on=b_/f for=1s", "8 b node_crashed", "9 - failure",
	))) {
		got = append(got, fmt.Sprint(s.Node, " ", s.Condition, " ", s.From, s.To))
	}
	if want := []string{"a network 1s 4s", "b network 1s 4s", "a paused 2s 3s", "a down 3s 5s", "b impaired 6s 7s", "b down 8s 9s"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestRunsPartByWhatTheySayAndNotWhen(t *testing.T) {
	p := Part(
		Lines(trace("0 a node_started", "1 a unsynced_lost", "2 a output text=10:00:01_up_in_3ms$", "3 a output text=has_0$", "4 - failure")),
		Lines(trace("0 a node_started", "3 a output text=10:00:02_up_in_1.5s$", "4 a output text=has_1$", "5 - output text=PASS$")),
	)
	want(t, p.Shared, "a node_started")
	want(t, p.First, "a unsynced_lost", "a has 0", "failure")
	want(t, p.Second, "a has 1")

	p = Part(Lines(trace("0 - switch goroutine=1", "0 - failure")), Lines(trace("0 - switch goroutine=2")))
	want(t, p.Second, "switch goroutine=2")

	const ping, vote = "1 a message_sent text=ping", "2 a message_sent text=vote"
	p = Part(Lines(trace("0 a node_paused", ping, vote, vote)), Lines(trace(ping)))
	want(t, p.Messages, "a message_sent text=vote")
}
