package check

import (
	"cmp"
	"fmt"
	"slices"
)

// WritesSurvive is the rule of a regular register.
const WritesSurvive = "acknowledged writes survive"

// Regular checks that no read returns a value which an acknowledged write had replaced before the read began. A write
// whose outcome is unknown replaces nothing for sure, and may itself happen at any time until its value is read.
// The operations are in order of their calls.
func Regular(ops []*RegisterOp) *Violation {
	if v := Unwritten(ops); v != nil {
		return v
	}
	acknowledged, writes, firstRead := map[string]records{}, map[version]records{}, map[version]*RegisterOp{}
	for _, op := range slices.SortedFunc(slices.Values(ops), func(a, b *RegisterOp) int { return cmp.Compare(a.Return, b.Return) }) {
		if op.writes() && op.Outcome == Done {
			acknowledged[op.Key] = acknowledged[op.Key].with(record{op, op.Return, op.Call})
		}
		if v := (version{op.Key, op.Value}); op.Kind == Get && op.Outcome == Done && op.Value != "" && firstRead[v] == nil {
			firstRead[v] = op
		}
	}
	for _, op := range ops {
		if v := (version{op.Key, op.Value}); op.writes() && op.Outcome != Rejected {
			writes[v] = writes[v].with(record{op, op.Call, op.Return})
		}
	}
	for _, read := range ops {
		if read.Kind != Get || read.Outcome != Done {
			continue
		}
		// Only deletions share a value. Of those, the last to end is the likeliest to explain the read.
		v := version{read.Key, read.Value}
		latest, own := acknowledged[read.Key].before(read.Call), writes[v].before(read.Return)
		if own != nil && own.Outcome == Unknown {
			own = cmp.Or(firstRead[v], own)
		}
		switch {
		case latest == nil, own != nil && !own.before(latest.Span):
		case read.Value == "":
			return violation(WritesSurvive, read.Key+" was empty after a write to it had been acknowledged", latest, read)
		default:
			return violation(WritesSurvive, fmt.Sprintf("%s held %s after a later write had been acknowledged", read.Key, quote(read.Value)), own, latest, read)
		}
	}
	return nil
}

// records holds, in order of time, each operation that had a higher score than all before it.
type records []record

type record struct {
	op        *RegisterOp
	at, score int
}

func (rs records) with(r record) records {
	if len(rs) > 0 && rs[len(rs)-1].score >= r.score {
		return rs
	}
	return append(rs, r)
}

// before returns the operation with the highest score before a time, or nil.
func (rs records) before(at int) *RegisterOp {
	i, _ := slices.BinarySearchFunc(rs, at, func(r record, at int) int { return cmp.Compare(r.at, at) })
	if i == 0 {
		return nil
	}
	return rs[i-1].op
}
