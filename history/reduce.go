package history

import (
	"slices"
	"sort"
)

// reduce returns a small part of an illegal history that is illegal too. Each of its two stages may spend
// the budget, and then makes do with what it has.
//
// Taking out operations freely would always end at a lone read of a value that nobody wrote. So reduce
// finds the culprit, whose return first makes the history illegal, and keeps what explains the others'
// outputs. If the culprit's output is merely stale, it also keeps what explains that.
func (s *search[S, I, O]) reduce(ops []operation[I, O]) []operation[I, O] {
	budget := s.left
	var returns []int
	for _, op := range ops {
		if op.ret != never {
			returns = append(returns, op.ret)
		}
	}
	slices.Sort(returns)
	// The last return is known to be late enough.
	culprit := returns[sort.Search(len(returns)-1, func(i int) bool { return s.decide(until(ops, returns[i])) == illegal })]
	ops, s.left = until(ops, culprit), budget

	stale := s.decide(backdate(ops, culprit)) == legal
	offends := func(ops []operation[I, O]) bool {
		return s.decide(ops) == illegal && s.decide(until(ops, culprit-1)) == legal &&
			(!stale || s.decide(backdate(ops, culprit)) == legal)
	}
	// Timeouts go first, since they are what makes a search costly.
	ops = s.shed(ops, offends, func(op operation[I, O]) bool { return op.ret == never })
	return s.shed(ops, offends, func(op operation[I, O]) bool { return op.ret != culprit })
}

// shed takes spare operations out of long runs and then ever shorter ones, while the rest still offends.
func (s *search[S, I, O]) shed(ops []operation[I, O], offends func([]operation[I, O]) bool, spare func(operation[I, O]) bool) []operation[I, O] {
	for size := len(ops); size > 0 && s.left > 0; {
		before := len(ops)
		for to := len(ops); to > 0 && s.left > 0; to -= size {
			from := max(to-size, 0)
			fewer := slices.Concat(ops[:from], slices.DeleteFunc(slices.Clone(ops[from:to]), spare), ops[to:])
			if len(fewer) < len(ops) && offends(fewer) {
				ops = fewer
			}
		}
		switch {
		case size > 4:
			size /= 2
		case len(ops) == before:
			size--
		}
	}
	return ops
}

// until returns the history as it stood at a time.
func until[I any, O comparable](ops []operation[I, O], time int) (prefix []operation[I, O]) {
	for _, op := range ops {
		if op.ret > time {
			op.ret = never
		}
		if op.call <= time {
			prefix = append(prefix, op)
		}
	}
	return prefix
}

// backdate returns the history as if the operation that returned at ret had been called before all others.
func backdate[I any, O comparable](ops []operation[I, O], ret int) []operation[I, O] {
	ops = slices.Clone(ops)
	for i := range ops {
		if ops[i].ret == ret {
			ops[i].call = 0
		}
	}
	return ops
}
