package shrink

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// spaceEvenly gives the steps even gaps, if that makes the failure clearly more reliable, as it does when
// steps race that only need to come in order. A reliable failure makes every later pass cheaper.
func (s passes) spaceEvenly() {
	for _, gap := range []time.Duration{time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond} {
		candidate := slices.Clone(s.best.Script)
		var at time.Duration
		for i, step := range candidate {
			if model.Timed(step) {
				candidate[i] = withTime(step, at)
				at += gap
			}
		}
		s.tryMoreReliable(candidate)
	}
}

// cutIdleTime shortens the long gaps that removing steps leaves, if they are most of the run. That makes every later
// trial cheaper, so it comes early.
func (s passes) cutIdleTime() {
	const long = 5 * time.Second
	script := s.best.Script
	if !s.boundByWork() || len(script) == 0 {
		return // what trials cost is no bound
	}
	var candidates [][]Step
	total := model.TimeOf(script[len(script)-1])
	for i := range script {
		gap := model.TimeOf(script[i]) - timeBefore(script, i)
		if gap <= 2*long {
			continue
		}
		script = shifted(script, i, gap-long)
		if model.TimeOf(script[len(script)-1]) < total/2 {
			candidates = slices.Insert(candidates, 0, script)
		}
	}
	s.first(2*minTries, candidates[:min(len(candidates), 2)])
}

// advanceFaults has a fault change places with the action before it. If the failure stays, the fault
// did not have to interrupt that action, and the script reads as cause and then effect.
func (s passes) advanceFaults() {
	for i := 1; i < len(s.best.Script) && !s.stopped(); i++ {
		action, isAction := s.best.Script[i-1].(model.Action)
		fault, isFault := s.best.Script[i].(model.Fault)
		if isAction && isFault {
			candidate := slices.Clone(s.best.Script)
			action.At, fault.At = fault.At, action.At
			candidate[i-1], candidate[i] = fault, action
			s.tryAsReliable(candidate)
		}
	}
}

// closeGaps pulls each step toward the one before it. The later steps move with it, so that the gaps
// that a race depends on stay as they are.
func (s passes) closeGaps() {
	var previous time.Duration
	for i, step := range s.best.Script {
		if !model.Timed(step) || s.stopped() {
			continue
		}
		gap := model.TimeOf(s.best.Script[i]) - previous
		gaps := roundDown(gap)
		// A fault at the very time of the action above it could strike first, which would mislead a reader.
		if gap > 0 && (!is[model.Fault](step) || i == 0 || !is[model.Action](s.best.Script[i-1])) {
			gaps = slices.Insert(gaps, 0, 0)
		}
		for _, shorter := range gaps {
			if s.tryAsReliable(shifted(s.best.Script, i, gap-shorter)) {
				break
			}
		}
		previous = model.TimeOf(s.best.Script[i])
	}
}

// Delayed returns a script with all its steps made later, or earlier but not before the run begins.
func Delayed(script []Step, by time.Duration) []Step {
	script = slices.Clone(script)
	for i, step := range script {
		script[i] = withTime(step, max(0, model.TimeOf(step)+by))
	}
	return script
}

// shifted returns the script with the steps from start on made earlier.
func shifted(script []Step, start int, by time.Duration) []Step {
	script = slices.Clone(script)
	for i := start; i < len(script); i++ {
		script[i] = withTime(script[i], model.TimeOf(script[i])-by)
	}
	return script
}

// lengthIsSet tells whether the workload says how long faults of a kind last. Its checks may then rely on that, and
// would fail for no bug under a fault of another length.
func (s passes) lengthIsSet(kind model.FaultKind) bool {
	return slices.ContainsFunc(s.original, func(step Step) bool {
		fault, _ := step.(model.Fault)
		return fault.Kind == kind && fault.ForIsSet
	})
}

// shortenFaults gives each fault the shortest round duration that will do.
func (s passes) shortenFaults() {
	for i, step := range s.best.Script {
		fault, _ := step.(model.Fault)
		if s.lengthIsSet(fault.Kind) {
			continue
		}
		for _, shorter := range roundDown(fault.For) {
			if s.stopped() {
				return
			}
			fault.For = shorter
			if s.tryAsReliable(replaced(s.best.Script, i, Step(fault))) {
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
