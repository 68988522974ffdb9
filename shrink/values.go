package shrink

import (
	"slices"

	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

// A place is where a value is in a script.
type place struct{ step, value int }

// lowerValues moves values toward zero until none will move. Equal values of one name go together
// first, because they often have to stay equal: the key that is written and the key that is read.
func (s *search) lowerValues() {
	for lowered := true; lowered && !s.stopped(); {
		lowered = false
		for _, group := range equalValues(s.best.Script) {
			if s.lower(group) {
				lowered = true
			} else if len(group) > 1 {
				for _, p := range group {
					lowered = s.lower([]place{p}) || lowered
				}
			}
		}
	}
}

// equalValues groups the places that hold the same value, in order of first appearance.
func equalValues(script []wire.Step) (groups [][]place) {
	index := map[wire.Value]int{}
	for i, step := range script {
		for j, v := range step.Values {
			if _, ok := index[v]; !ok {
				index[v], groups = len(groups), append(groups, nil)
			}
			groups[index[v]] = append(groups[index[v]], place{i, j})
		}
	}
	return groups
}

// lower bisects between the value that these places share and the simplest that they may have.
func (s *search) lower(places []place) bool {
	v := s.best.Script[places[0].step].Values[places[0].value]
	fails, passes := v.Value, simplest(v)
	if fails == passes || s.stopped() {
		return false
	}
	if s.try(s.quickTries(), withValue(s.best.Script, places, passes)) {
		return true
	}
	for !s.stopped() {
		// Both are on one side of zero, so their difference does not overflow.
		middle := passes + (fails-passes)/2
		if middle == passes {
			break
		}
		if s.try(s.quickTries(), withValue(s.best.Script, places, middle)) {
			fails = middle
		} else {
			passes = middle
		}
	}
	return fails != v.Value
}

// simplest returns the number nearest to zero in the value's range, if it has a range that holds it.
func simplest(v wire.Value) int64 {
	if v.Value < v.Lo || v.Value > v.Hi {
		return 0
	}
	return min(max(0, v.Lo), v.Hi)
}

func withValue(script []wire.Step, places []place, value int64) []wire.Step {
	script = slices.Clone(script)
	for _, p := range places {
		step := &script[p.step]
		step.Values = slices.Clone(step.Values)
		step.Values[p.value].Value = value
	}
	return script
}
