package shrink

import (
	"cmp"
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// maxPairLines is the longest script in which every pair of steps is tried.
const maxPairLines = 12

// removeSteps is delta debugging: it removes stretches of steps, halving their length down to one.
// The steps that stay keep their times, and with them most of their noise.
func (s *search[T]) removeSteps(tries int) {
	for length := len(s.best.Script); length > 1; length = (length + 1) / 2 {
		s.removeStretches(length, tries)
	}
	for s.removeStretches(1, tries) {
	}
}

// removeStretches goes once over the script, and tells whether it removed anything.
func (s *search[T]) removeStretches(length, tries int) (removed bool) {
	for start := 0; start < len(s.best.Script) && !s.stopped(); {
		var candidates [][]T
		for from := start; from < len(s.best.Script) && len(candidates) < batchSize; from += length {
			candidates = append(candidates, without(s.best.Script, func(i int) bool { return from <= i && i < from+length }))
		}
		if i := s.first(tries, candidates); i >= 0 {
			start, removed = start+i*length, true
		} else {
			start += len(candidates) * length
		}
	}
	return removed
}

// removePairs removes two steps of which neither can go alone, such as a lock and its unlock.
func (s *search[T]) removePairs() {
	for len(s.best.Script) <= maxPairLines {
		var candidates [][]T
		for a := range s.best.Script {
			for b := range a {
				candidates = append(candidates, without(s.best.Script, func(i int) bool { return i == a || i == b }))
			}
		}
		if s.first(s.quickTries(), candidates) < 0 {
			return
		}
	}
}

// without returns the script less the chosen steps and all that is nested in them.
func without[T any](script []T, chosen func(i int) bool) (kept []T) {
	removedAt := map[string]int{} // by caller, the depth of the removed action that is still open
	for i, line := range script {
		step, _ := any(line).(Step)
		if lane, ok := model.LaneOf(step); ok {
			if depth, open := removedAt[lane.Caller]; open && lane.Depth > depth {
				continue
			}
			delete(removedAt, lane.Caller)
		}
		if !chosen(i) {
			kept = append(kept, line)
		} else if action, ok := step.(model.Action); ok {
			removedAt[action.Caller] = action.Depth
		}
	}
	return kept
}

// keepExecuted drops the steps that the best script's run never reached, and gives the others the values
// and notes that they really had. It adds no step and moves none.
func (s passes) keepExecuted() {
	if candidate := s.asExecuted(losesAll); digestOf(candidate) != digestOf(s.best.Script) {
		s.try(1, candidate)
	}
}

// asExecuted returns the best script as it ran, but for the damage of the steps that are to keep theirs.
func (s passes) asExecuted(keepsDamage func(Step) bool) (candidate []Step) {
	if len(s.executed) == 0 {
		return s.best.Script
	}
	executed := map[string][]Step{}
	for _, step := range s.executed {
		executed[identity(step)] = append(executed[identity(step)], step)
	}
	for _, step := range s.best.Script {
		if twins := executed[identity(step)]; len(twins) > 0 {
			executed[identity(step)] = twins[1:]
			if fault, ok := step.(model.Fault); ok {
				fault.Note = twins[0].(model.Fault).Note
				step = fault
			}
			if !keepsDamage(step) {
				step = model.WithDamage(step, model.DamageOf(twins[0]))
			}
			candidate = append(candidate, withValues(step, valuesOf(twins[0])))
		} else if is[model.Wait](step) { // a run may fail while it waits
			candidate = append(candidate, step)
		}
	}
	return candidate
}

// replaceWithWait is for the last action of a lane, whose only use may be to keep Repeat from returning
// before a fault or a timer has had its turn.
func replaceWithWait(script []Step) (candidates [][]Step) {
	seen := map[string]bool{}
	for i, step := range slices.Backward(script) {
		if step, ok := step.(model.Action); ok && step.Depth == 0 && !seen[step.Caller] {
			seen[step.Caller] = true
			if step.At == 0 {
				continue
			}
			rest := without(script, func(j int) bool { return j == i })
			at, _ := slices.BinarySearchFunc(rest, step.At+waitMargin, func(s Step, at time.Duration) int { return cmp.Compare(model.TimeOf(s), at) })
			candidates = append(candidates, slices.Insert(rest, at, Step(model.Wait{Lane: step.Lane, At: step.At + waitMargin})))
		}
	}
	return candidates
}

// waitMargin stands for the time that the action took.
const waitMargin = 10 * time.Millisecond

// Without returns a script less one of its steps, and all that is nested in that.
func Without(script []Step, step int) []Step {
	return without(script, func(i int) bool { return i == step })
}
