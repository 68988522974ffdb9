package shrink

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// maxPairLines is the longest script in which every pair of steps is tried.
const maxPairLines = 12

// removeSteps is delta debugging: it removes stretches of steps, halving their length down to one.
// The steps that stay keep their times, and with them most of their noise.
func (s *search) removeSteps(tries int) {
	for length := len(s.best.Script); length > 1; length = (length + 1) / 2 {
		s.removeStretches(length, tries)
	}
	for s.removeStretches(1, tries) {
	}
}

// removeStretches goes once over the script, and tells whether it removed anything.
func (s *search) removeStretches(length, tries int) (removed bool) {
	for start := 0; start < len(s.best.Script) && !s.stopped(); {
		var candidates [][]model.Step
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
func (s *search) removePairs() {
	for len(s.best.Script) <= maxPairLines {
		var candidates [][]model.Step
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
func without(script []model.Step, chosen func(i int) bool) []model.Step {
	var kept []model.Step
	removedAt := map[string]int{} // by lane, the depth of the removed action that is still open
	for i, step := range script {
		if step.Kind == model.Action || step.Kind == model.Wait {
			if depth, open := removedAt[step.Lane]; open && step.Depth > depth {
				continue
			}
			delete(removedAt, step.Lane)
		}
		if !chosen(i) {
			kept = append(kept, step)
		} else if step.Kind == model.Action {
			removedAt[step.Lane] = step.Depth
		}
	}
	return kept
}

// keepExecuted drops the steps that the best script's run never reached, and gives the others the values
// and notes that they really had. It adds no step and moves none.
func (s *search) keepExecuted() {
	if len(s.executed) == 0 {
		return
	}
	executed := map[string][]model.Step{}
	for _, step := range s.executed {
		executed[identity(step)] = append(executed[identity(step)], step)
	}
	var candidate []model.Step
	for _, step := range s.best.Script {
		if twins := executed[identity(step)]; len(twins) > 0 {
			step.Values, step.Damage, step.Note = twins[0].Values, twins[0].Damage, twins[0].Note
			candidate, executed[identity(step)] = append(candidate, step), twins[1:]
		} else if step.Kind == model.Wait { // a run may fail while it waits
			candidate = append(candidate, step)
		}
	}
	if digestOf(candidate) != digestOf(s.best.Script) {
		s.try(1, candidate)
	}
}

// identity is what a step of a script shares with its execution.
func identity(step model.Step) string {
	names := slices.Concat([]string{step.Lane, step.Name}, step.Targets)
	if step.Kind == model.Draw && len(step.Values) > 0 {
		names = []string{step.Values[0].Name}
	}
	return fmt.Sprintf("%d %d %q", step.Kind, step.Depth, names)
}

// replaceWithWait is for the last action of a lane, whose only use may be to keep Repeat from returning
// before a fault or a timer has had its turn.
func replaceWithWait(script []model.Step) (candidates [][]model.Step) {
	seen := map[string]bool{}
	for i, step := range slices.Backward(script) {
		if step.Kind == model.Action && step.Depth == 0 && !seen[step.Lane] {
			seen[step.Lane] = true
			if step.At == 0 {
				continue
			}
			rest := without(script, func(j int) bool { return j == i })
			at, _ := slices.BinarySearchFunc(rest, step.At+waitMargin, func(s model.Step, at time.Duration) int { return cmp.Compare(s.At, at) })
			candidates = append(candidates, slices.Insert(rest, at, model.Step{Kind: model.Wait, Lane: step.Lane, At: step.At + waitMargin}))
		}
	}
	return candidates
}

// waitMargin stands for the time that the action took.
const waitMargin = 10 * time.Millisecond
