package check

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/seedsweep/seedsweep/history"
)

func drawRegister(kinds ...RegisterKind) func(*rand.Rand) []*RegisterOp {
	return func(r *rand.Rand) (ops []*RegisterOp) {
		written := []string{""}
		recent := func() string { return written[max(0, len(written)-1-r.IntN(3))] }
		for i, span := range spans(r, 6) {
			op := &RegisterOp{Span: span, Kind: kinds[r.IntN(len(kinds))], Key: "k", Value: recent(), Old: recent()}
			if op.Kind != Get {
				op.Value, op.Missed = strconv.Itoa(i), op.Kind == Swap && op.Outcome == Done && r.IntN(2) == 0
				written = append(written, op.Value)
			}
			ops = append(ops, op)
		}
		return ops
	}
}

// withDeletions turns some puts into deletions.
func withDeletions(draw func(*rand.Rand) []*RegisterOp) func(*rand.Rand) []*RegisterOp {
	return func(r *rand.Rand) []*RegisterOp {
		ops := draw(r)
		for _, op := range ops {
			if op.Kind == Put && r.IntN(4) == 0 {
				op.Value = ""
			}
		}
		return ops
	}
}

// Each read of a regular register is linearizable, if the other reads are left out once they have dated the unknown writes.
func TestRegular(t *testing.T) {
	check := func(ops []*RegisterOp) error { return asError(Regular(ops)) }
	agree(t, withDeletions(drawRegister(Get, Put)), check, func(ops []*RegisterOp) bool {
		var writes []*RegisterOp
		for _, op := range ops {
			dated := *op
			for _, read := range ops {
				if op.Outcome == Unknown && op.Value != "" && read.Kind == Get && read.Outcome == Done && read.Value == op.Value {
					dated.Return = min(dated.Return, read.Return)
				}
			}
			if op.Kind != Get {
				writes = append(writes, &dated)
			}
		}
		return !slices.ContainsFunc(ops, func(op *RegisterOp) bool {
			return op.Kind == Get && !someOrder(append(slices.Clone(writes), op), linearizes)
		})
	})
}

func TestAnUnknownWriteHappensOnce(t *testing.T) {
	ops := []*RegisterOp{
		{Span: Span{Call: 1, Return: Never}, Kind: Put, Value: "1"},
		{Span: Span{Call: 2, Return: 3, Outcome: Done}, Kind: Get, Value: "1"},
		{Span: Span{Call: 4, Return: 5, Outcome: Done}, Kind: Put, Value: "2"},
		{Span: Span{Call: 6, Return: 7, Outcome: Done}, Kind: Get, Value: "1"},
	}
	if Regular(ops) == nil || Regular(slices.Delete(ops, 1, 2)) != nil {
		t.Error("it may come after a later write if, and only if, it has not been read before")
	}
}

func linearizes(order []*RegisterOp) bool {
	state := ""
	for _, op := range order {
		if op.Kind == Get && op.Value != state || op.Kind == Swap && op.Missed == (op.Old == state) {
			return false
		}
		if op.writes() {
			state = op.Value
		}
	}
	return inRealTime(order)
}

func TestLinearizability(t *testing.T) {
	check := func(ops []*RegisterOp) error { return Linearizability(ops).Check() }
	agree(t, withDeletions(drawRegister(Get, Put, Swap)), check, func(ops []*RegisterOp) bool { return someOrder(ops, linearizes) })
}

func TestSessions(t *testing.T) {
	check := func(ops []*RegisterOp) error { return asError(Sessions(ops)) }
	agree(t, drawRegister(Get, Get, Put), check, func(ops []*RegisterOp) bool {
		writes := slices.DeleteFunc(slices.Clone(ops), func(op *RegisterOp) bool { return op.Kind == Get })
		done := slices.DeleteFunc(slices.Clone(ops), func(op *RegisterOp) bool { return op.Outcome != Done })
		return someOrder(writes, func(order []*RegisterOp) bool {
			age := func(op *RegisterOp) int {
				return slices.IndexFunc(order, func(write *RegisterOp) bool { return write.Value == op.Value })
			}
			for i, op := range done {
				goesBack := func(earlier *RegisterOp) bool {
					return earlier.Session == op.Session && (op.Kind == Get || earlier.Kind == Put) && age(earlier) > age(op)
				}
				if op.Value != "" && age(op) < 0 || slices.ContainsFunc(done[:i], goesBack) {
					return false
				}
			}
			return true
		})
	})
}

func TestUnseenPutsDoNotMakeMissedSwapsHard(t *testing.T) {
	var ops []*RegisterOp
	add := func(op RegisterOp, outcome Outcome) {
		op.Span = Span{Call: 2 * len(ops), Return: 2*len(ops) + 1, Outcome: outcome}
		ops = append(ops, &op)
	}
	for i := range 60 {
		add(RegisterOp{Kind: Put, Value: "lost" + strconv.Itoa(i)}, Unknown)
	}
	for i := range 6 {
		add(RegisterOp{Kind: Put, Value: strconv.Itoa(i)}, Done)
		add(RegisterOp{Kind: Swap, Old: strconv.Itoa(i), Missed: true}, Done)
	}
	add(RegisterOp{Kind: Get, Value: "0"}, Done)
	if err := Linearizability(ops).Check(); err == nil || errors.Is(err, history.ErrUnknown) {
		t.Errorf("got %v, want the stale read", err)
	}
}
