// Package check judges histories of operations. It knows nothing of the simulation, and takes time in proportion to
// a history's size.
package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// An Outcome is what a client learnt of an operation.
type Outcome uint8

// The outcomes.
const (
	// Unknown may happen at any time after its call, or never.
	Unknown Outcome = iota
	Done
	// Rejected has not happened and never will.
	Rejected
)

// Never is the return time of an operation whose outcome is unknown.
const Never = math.MaxInt

// A Span is what every operation has. Its times count calls and returns, since clocks disagree.
type Span struct {
	// A client begins a new Session each time that it connects. No two clients have the same.
	Client, Session int
	Call, Return    int
	Outcome         Outcome
}

func (s Span) span() Span { return s }

// Own gives generic code the span of an operation that embeds one.
func (s *Span) Own() *Span { return s }

// before tells whether one operation had returned when another was called.
func (s Span) before(other Span) bool { return s.Return < other.Call }

// An Operation is anything that a violation can name.
type Operation interface {
	span() Span
	String() string
}

// A Violation is a broken rule, with the few operations that show it.
type Violation struct {
	// Rule is the same for every violation of its kind.
	Rule, Reason string
	Lines        []Line
}

// A Line is an operation as a report shows it.
type Line struct {
	Span
	Text string
}

func violation(rule, reason string, operations ...Operation) *Violation {
	v := &Violation{Rule: rule, Reason: reason}
	for _, op := range operations {
		line := Line{op.span(), op.String() + [...]string{Unknown: ", which may have happened", Done: "", Rejected: ", which did not happen"}[op.span().Outcome]}
		if !slices.Contains(v.Lines, line) {
			v.Lines = append(v.Lines, line)
		}
	}
	slices.SortStableFunc(v.Lines, func(a, b Line) int { return cmp.Compare(a.Call, b.Call) })
	return v
}

func (v *Violation) Error() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, v.Reason)
	for _, line := range v.Lines {
		end := ""
		if line.Return != Never {
			end = strconv.Itoa(line.Return)
		}
		fmt.Fprintf(table, "\n  %d..%s\tclient%d\t%s", line.Call, end, line.Client, line.Text)
	}
	_ = table.Flush() // a Builder takes every write
	return text.String()
}

// NothingFromNowhere is a rule of every workload.
const NothingFromNowhere = "whatever is read was written"

// unwritten returns the violation if a read cannot have got a value from its only write, which is nil if there was none.
func unwritten(value string, read, write Operation) *Violation {
	switch {
	case write == nil:
		return violation(NothingFromNowhere, quote(value)+" was read, but nobody wrote it", read)
	case write.span().Outcome == Rejected:
		return violation(NothingFromNowhere, quote(value)+" was read, but its write was rejected", write, read)
	case read.span().before(write.span()):
		return violation(NothingFromNowhere, quote(value)+" was read before it was written", read, write)
	}
	return nil
}

// quote shortens what a broken store may have returned.
func quote(value string) string {
	const most = 60
	if len(value) > most {
		return strconv.Quote(value[:most/2]) + "…" + strconv.Quote(value[len(value)-most/2:])
	}
	return strconv.Quote(value)
}

// list shows the first and last few of some items.
func list[T any](items []T, show func(T) string) string {
	const most = 8
	var shown []string
	for i, item := range items {
		if i < most/2 || i >= len(items)-most/2 {
			shown = append(shown, show(item))
		} else if i == most/2 {
			shown = append(shown, "…")
		}
	}
	return "[" + strings.Join(shown, " ") + "]"
}
