package shrink

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// spaceEvenly gives the steps even gaps, if that makes the failure clearly more reliable, as it does when
// steps race that only need to come in order. A reliable failure makes every later pass cheaper.
func (s *search) spaceEvenly() {
	for _, gap := range []time.Duration{time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond} {
		candidate := slices.Clone(s.best.Script)
		var at time.Duration
		for i := range candidate {
			if candidate[i].Kind != model.Draw {
				candidate[i].At, at = at, at+gap
			}
		}
		s.tryMoreReliable(candidate)
	}
}

// advanceFaults has a fault change places with the action before it. If the failure stays, the fault
// did not have to interrupt that action, and the script reads as cause and then effect.
func (s *search) advanceFaults() {
	for i := 1; i < len(s.best.Script) && !s.stopped(); i++ {
		action, fault := s.best.Script[i-1], s.best.Script[i]
		if action.Kind == model.Action && fault.Kind == model.Fault {
			candidate := slices.Clone(s.best.Script)
			action.At, fault.At = fault.At, action.At
			candidate[i-1], candidate[i] = fault, action
			s.trySteady(candidate)
		}
	}
}

// closeGaps pulls each step toward the one before it. The later steps move with it, so that the gaps
// that a race depends on stay as they are.
func (s *search) closeGaps() {
	var previous time.Duration
	for i, step := range s.best.Script {
		if step.Kind == model.Draw || s.stopped() {
			continue
		}
		gap := s.best.Script[i].At - previous
		gaps := roundDown(gap)
		// A fault at the very time of the action above it could strike first, which would mislead a reader.
		if gap > 0 && (step.Kind != model.Fault || i == 0 || s.best.Script[i-1].Kind != model.Action) {
			gaps = slices.Insert(gaps, 0, 0)
		}
		for _, shorter := range gaps {
			if s.trySteady(shifted(s.best.Script, i, gap-shorter)) {
				break
			}
		}
		previous = s.best.Script[i].At
	}
}

// shifted returns the script with the steps from start on made earlier.
func shifted(script []model.Step, start int, by time.Duration) []model.Step {
	script = slices.Clone(script)
	for i := start; i < len(script); i++ {
		if script[i].Kind != model.Draw {
			script[i].At -= by
		}
	}
	return script
}

// shortenFaults gives each fault the shortest round duration that will do.
func (s *search) shortenFaults() {
	for i, step := range s.best.Script {
		for _, shorter := range roundDown(step.For) {
			if s.stopped() {
				return
			}
			candidate := slices.Clone(s.best.Script)
			candidate[i].For = shorter
			if s.trySteady(candidate) {
				break
			}
		}
	}
}

// roundDown returns round durations between zero and d, shortest first: the powers of ten from a
// millisecond up, then d cut to one digit and to three.
func roundDown(d time.Duration) (round []time.Duration) {
	power := time.Duration(1)
	for ; power <= d/10; power *= 10 {
		if power >= time.Millisecond {
			round = append(round, power)
		}
	}
	round = append(round, power, d.Truncate(power), d.Truncate(power/100))
	return slices.DeleteFunc(slices.Compact(round), func(r time.Duration) bool { return r <= 0 || r >= d })
}
