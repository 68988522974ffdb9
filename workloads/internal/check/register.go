package check

import (
	"fmt"
	"strconv"

	"github.com/seedsweep/seedsweep/history"
)

// A RegisterKind is what an operation does to its key.
type RegisterKind uint8

// The kinds.
const (
	Get RegisterKind = iota
	Put
	Swap
)

// A RegisterOp reads or writes one key. Every key starts as "", which a deletion writes. No two write any other value.
type RegisterOp struct {
	Span
	Kind RegisterKind
	Key  string
	// Value is what was read, or what is to be written.
	Value string
	// A Swap expects Old, and Missed is set if it found another value.
	Old    string
	Missed bool
}

func (op *RegisterOp) String() string {
	switch {
	case op.Kind == Get:
		return "get " + op.Key + " -> " + quote(op.Value)
	case op.Kind == Put && op.Value == "":
		return "delete " + op.Key
	case op.Kind == Put:
		return "put " + op.Key + " = " + quote(op.Value)
	case op.Missed:
		return "swap " + op.Key + " found that it was not " + quote(op.Old)
	}
	return "swap " + op.Key + " from " + quote(op.Old) + " to " + quote(op.Value)
}

func (op *RegisterOp) writes() bool { return op.Kind != Get && !op.Missed }

type version struct{ key, value string }

// Linearizability returns a history that is ready for its check.
func Linearizability(ops []*RegisterOp) *history.Recorder[string, *RegisterOp, bool] {
	// An operation's output is whether the state allows what it saw.
	recorder := history.New(history.Model[string, *RegisterOp, bool]{
		Step:      step,
		Equal:     func(a, b string) bool { return a == b },
		Partition: func(op *RegisterOp) any { return op.Key },
		Describe:  func(op *RegisterOp, _ bool) string { return op.String() },
	})
	var events []*RegisterOp
	for _, op := range telling(ops) {
		last := op.Call
		if op.Outcome == Done {
			last = op.Return
		}
		events = append(events, make([]*RegisterOp, max(0, last+1-len(events)))...)
		events[op.Call], events[last] = op, op
	}
	calls := map[*RegisterOp]history.Call[bool]{}
	for at, op := range events {
		switch {
		case op == nil:
		case at == op.Call:
			calls[op] = recorder.Begin("client"+strconv.Itoa(op.Client), op)
		default:
			calls[op].Return(true)
		}
	}
	return recorder
}

func step(state string, op *RegisterOp) (next string, allowed bool) {
	switch {
	case op.Kind == Get:
		return state, state == op.Value
	case op.Missed:
		return state, state != op.Old
	case op.Kind == Swap && state != op.Old:
		return state, false
	}
	return op.Value, true
}

// telling leaves out the operations that cannot matter. Each write with an unknown outcome doubles the search, yet
// one that nobody saw may as well come last, unless it is why a swap missed. Any unseen put will do for that, and the
// earliest for the most misses, so one is kept for each miss. The operations are in order of their calls.
func telling(ops []*RegisterOp) (kept []*RegisterOp) {
	seen, lastMiss, misses := map[version]bool{}, map[string]int{}, map[string]int{}
	for _, op := range ops {
		switch {
		case op.Kind == Get && op.Outcome == Done:
			seen[version{op.Key, op.Value}] = true
		case op.Kind == Swap:
			seen[version{op.Key, op.Old}] = true
		}
		if op.Missed {
			lastMiss[op.Key] = max(lastMiss[op.Key], op.Return)
			misses[op.Key]++
		}
	}
	for _, op := range ops {
		unsure := op.Outcome == Unknown && op.Kind != Get
		switch {
		case op.Outcome == Done, unsure && seen[version{op.Key, op.Value}]:
			kept = append(kept, op)
		case !unsure || op.Call > lastMiss[op.Key]:
		case op.Kind == Swap:
			kept = append(kept, op)
		case misses[op.Key] > 0:
			misses[op.Key]--
			kept = append(kept, op)
		}
	}
	return kept
}

// writesOf returns the place among ops of each value's write.
func writesOf(ops []*RegisterOp) map[version]int {
	writes := map[version]int{}
	for i, op := range ops {
		if op.writes() {
			writes[version{op.Key, op.Value}] = i
		}
	}
	return writes
}

// Unwritten checks only that each value that is read has been written.
func Unwritten(ops []*RegisterOp) *Violation {
	writes := writesOf(ops)
	for _, op := range ops {
		if op.Kind != Get || op.Outcome != Done || op.Value == "" {
			continue
		}
		var write Operation
		if i, written := writes[version{op.Key, op.Value}]; written {
			write = ops[i]
		}
		if v := unwritten(op.Value, op, write); v != nil {
			return v
		}
	}
	return nil
}

// SessionsGoForward is the rule of read-your-writes and of monotonic reads.
const SessionsGoForward = "a session never reads an older value than it has seen"

// Sessions checks that each key's values have an order in which no session goes back. The operations are in
// order of their calls, and none deletes.
func Sessions(ops []*RegisterOp) *Violation {
	if v := Unwritten(ops); v != nil {
		return v
	}
	writes := writesOf(ops)
	type place struct {
		session int
		key     string
	}
	type sight struct {
		op    *RegisterOp
		write int
	}
	lastRead, lastWrite := map[place]sight{}, map[place]sight{}
	// An edge leads from a write to one that a session takes for newer, as two of its operations show.
	newer := make(graph[[2]*RegisterOp], len(ops))
	for _, op := range ops {
		if op.Outcome != Done || op.Missed {
			continue
		}
		here := place{op.Session, op.Key}
		write, written := writes[version{op.Key, op.Value}]
		earlier := []sight{lastWrite[here]}
		if op.Kind == Get {
			earlier = append(earlier, lastRead[here])
		}
		for _, e := range earlier {
			switch {
			case e.op == nil || e.op.Value == op.Value && op.Kind == Get:
			case !written:
				return violation(SessionsGoForward, fmt.Sprintf("client%d found %s empty after it had seen a value there", op.Client, op.Key), e.op, op)
			case e.op.Value != op.Value:
				newer.add(e.write, write, [2]*RegisterOp{e.op, op})
			}
		}
		if op.Kind != Get {
			lastWrite[here] = sight{op, write}
		} else if written {
			lastRead[here] = sight{op, write}
		}
	}
	cycle := newer.cycle()
	if cycle == nil {
		return nil
	}
	var shown []Operation
	for _, e := range cycle {
		shown = append(shown, e.label[0], e.label[1])
	}
	return violation(SessionsGoForward, "in whatever order "+ops[cycle[0].from].Key+" had these values, a client went back to an older one", shown...)
}
