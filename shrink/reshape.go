package shrink

import (
	"cmp"
	"slices"

	"github.com/seedsweep/seedsweep/internal/model"
)

// These passes try many candidates for each step, so they wait until a script is short.
const (
	maxReshapeLines = 40
	maxRotateLines  = 16
)

// repeatedly adopts the first failing one of some candidates, until none fails.
func (s *search) repeatedly(candidates func(script []model.Step) [][]model.Step) {
	for len(s.best.Script) <= maxReshapeLines && s.first(s.quickTries(), candidates(s.best.Script)) >= 0 {
	}
}

// joinNested removes an action but keeps what is nested in it, which then belongs to the action before.
func joinNested(script []model.Step) (candidates [][]model.Step) {
	for i := 1; i+1 < len(script); i++ {
		if next := script[i+1]; script[i].Kind == model.Action && next.Lane == script[i].Lane && next.Depth > script[i].Depth {
			candidates = append(candidates, slices.Delete(slices.Clone(script), i, i+1))
		}
	}
	return candidates
}

// removeAndRenumber removes a step and lowers the values that may count it: a length, or an index past it.
func removeAndRenumber(script []model.Step) (candidates [][]model.Step) {
	for i, step := range script {
		rest := without(script, func(j int) bool { return j == i })
		ordinal := int64(0)
		for _, earlier := range script[:i] {
			if identity(earlier) == identity(step) {
				ordinal++
			}
		}
		var names []string
		for _, v := range valuesOf(rest) {
			if v.Value > ordinal && !slices.Contains(names, v.Name) {
				names = append(names, v.Name)
			}
		}
		for _, name := range names {
			renumbered := rest
			for _, p := range places(rest) {
				if v := rest[p.step].Values[p.value]; v.Name == name && v.Value > ordinal && allows(v, v.Value-1) {
					renumbered = withValue(renumbered, []place{p}, v.Value-1)
				}
			}
			candidates = append(candidates, renumbered)
		}
	}
	return candidates
}

// removeAndAbsorb removes a step and adds one of its values to another of that name. The sum wraps
// around its range, as an integer's would.
func removeAndAbsorb(script []model.Step) (candidates [][]model.Step) {
	for i, step := range script {
		rest := without(script, func(j int) bool { return j == i })
		for _, removed := range step.Values {
			for _, p := range places(rest) {
				v := rest[p.step].Values[p.value]
				sum := v.Value + removed.Value
				if !allows(v, sum) {
					sum -= sign(removed.Value) * (v.Hi - v.Lo + 1)
				}
				if v.Name == removed.Name && removed.Value != 0 && allows(v, sum) && rest[p.step].Kind != model.Fault {
					candidates = append(candidates, withValue(rest, []place{p}, sum))
				}
			}
		}
	}
	return candidates
}

// removeAnyStretch removes values that were drawn in a row, wherever they start. That is how a part of
// a recursive structure takes the place of the whole.
func removeAnyStretch(script []model.Step) (candidates [][]model.Step) {
	for length := maxReshapeLines; length > 0; length-- {
		for from := 0; from+length <= len(script); from++ {
			if length > 1 && allDraws(script[from:from+length]) {
				candidates = append(candidates, slices.Delete(slices.Clone(script), from, from+length))
			}
		}
		for i, step := range script {
			for from := 0; from+length <= len(step.Values) && repeatsAName(step.Values) && len(step.Values) <= maxReshapeLines; from++ {
				shorter := slices.Clone(script)
				shorter[i].Values = slices.Delete(slices.Clone(step.Values), from, from+length)
				candidates = append(candidates, shorter)
			}
		}
	}
	return candidates
}

func allDraws(steps []model.Step) bool {
	return !slices.ContainsFunc(steps, func(step model.Step) bool { return step.Kind != model.Draw || len(step.Values) == 0 })
}

// repeatsAName tells a list of values, from which one can go, from an action's arguments.
func repeatsAName(values []model.Value) bool {
	for i, v := range values {
		if slices.ContainsFunc(values[:i], func(earlier model.Value) bool { return earlier.Name == v.Name }) {
			return true
		}
	}
	return false
}

// reorderValues swaps the values of two like steps, or two values of one name, to put the simpler first.
func reorderValues(script []model.Step) (candidates [][]model.Step) {
	for i, a := range script {
		for j, b := range script[:i] {
			if len(a.Values) > 1 && identity(a) == identity(b) && compareValues(a.Values, b.Values) < 0 && len(a.Values) == len(b.Values) {
				swapped := slices.Clone(script)
				swapped[i].Values, swapped[j].Values = b.Values, a.Values
				candidates = append(candidates, swapped)
			}
		}
	}
	all := places(script)
	for i, p := range all[:min(len(all), maxPairValues)] {
		for _, q := range all[:i] {
			a, b := script[p.step].Values[p.value], script[q.step].Values[q.value]
			if a.Name == b.Name && compareNumbers(a.Value, b.Value) < 0 && allows(a, b.Value) && allows(b, a.Value) {
				candidates = append(candidates, withValue(withValue(script, []place{p}, b.Value), []place{q}, a.Value))
			}
		}
	}
	return candidates
}

// rotateDraws has two neighbouring stretches of draws change places, if that is simpler. The draws that
// were left out for being zero take part.
func (s *search) rotateDraws() {
	for len(s.executed) <= maxRotateLines && len(s.best.Script) > 0 && allDraws(s.executed) {
		var candidates [][]model.Step
		for from := range s.executed {
			for middle := from + 1; middle < len(s.executed); middle++ {
				for to := middle + 1; to <= len(s.executed); to++ {
					rotated := slices.Concat(s.executed[:from], s.executed[middle:to], s.executed[from:middle], s.executed[to:])
					if compareValues(valuesOf(rotated), valuesOf(s.executed)) < 0 {
						candidates = append(candidates, rotated)
					}
				}
			}
		}
		if s.first(1, candidates) < 0 {
			return
		}
	}
}

// noProgress tells whether a script of draws alone is no better than the best, by what its run drew.
// A missing line counts as zero, so a shorter script need not draw less, nor simpler values.
func (s *search) noProgress(script, executed []model.Step) bool {
	if len(s.executed) == 0 || !allDraws(s.executed) || !allDraws(executed) {
		return false
	}
	learnsRanges := slices.ContainsFunc(valuesOf(s.best.Script), func(v model.Value) bool { return !ranged(v) })
	order := cmp.Or(len(executed)-len(s.executed), compareValues(valuesOf(executed), valuesOf(s.executed)), len(script)-len(s.best.Script))
	return order > 0 || order == 0 && !learnsRanges
}

// asDrawn returns the best script, or if that is draws alone, all that its run drew, zeros too and in order.
func (s *search) asDrawn() []model.Step {
	if len(s.executed) > 0 && len(s.executed) <= 2*maxReshapeLines && allDraws(s.executed) {
		return s.executed
	}
	return s.best.Script
}
