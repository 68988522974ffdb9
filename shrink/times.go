package shrink

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

// closeGaps pulls each step toward the one before it. The later steps move with it, so that the gaps
// that a race depends on stay as they are.
func (s *search) closeGaps() {
	var previous time.Duration
	for i, step := range s.best.Script {
		if step.Kind == wire.Draw || s.stopped() {
			continue
		}
		gap := s.best.Script[i].At - previous
		if gap > 0 && !s.trySteady(shifted(s.best.Script, i, gap)) {
			for _, shorter := range roundDown(gap) {
				if s.trySteady(shifted(s.best.Script, i, gap-shorter)) {
					break
				}
			}
		}
		previous = s.best.Script[i].At
	}
}

// shifted returns the script with the steps from start on made earlier.
func shifted(script []wire.Step, start int, by time.Duration) []wire.Step {
	script = slices.Clone(script)
	for i := start; i < len(script); i++ {
		if script[i].Kind != wire.Draw {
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
