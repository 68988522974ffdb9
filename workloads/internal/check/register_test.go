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

func TestLinearizability(t *testing.T) {
	check := func(ops []*RegisterOp) error { return Linearizability(ops).Check() }
	agree(t, drawRegister(Get, Put, Swap), check, func(ops []*RegisterOp) bool {
		return someOrder(ops, func(order []*RegisterOp) bool {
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
		})
	})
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
