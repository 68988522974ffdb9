package shrink

import (
	"context"
	"slices"

	"github.com/seedsweep/seedsweep/internal/model"
)

// Exceptions is Shrink for a list of exceptions to the plain schedule or the plain delays. They are the
// noise, so fresh noise is no help: every trial is under noise zero, and no rate is measured.
func Exceptions(ctx context.Context, p Problem) (Result, error) {
	s, err := begin(ctx, p)
	if err != nil {
		return Result{Trial: s.best, Runs: s.runs}, err
	}
	s.fixedNoise = true
	for before := (digest{}); before != digestOf(s.best.Script) && !s.stopped(); {
		before = digestOf(s.best.Script)
		s.removeSteps(1)
		s.removePairs()
		s.repeatedly(simplifyExceptions)
	}
	return Result{Trial: s.best, Runs: s.runs}, s.err
}

func simplifyExceptions(steps []model.Step) (candidates [][]model.Step) {
	changed := func(i int, change func(*model.Step)) []model.Step {
		candidate := slices.Clone(steps)
		change(&candidate[i])
		return candidate
	}
	for i, step := range steps {
		if step.Kind == model.Switch && i+1 < len(steps) {
			// Two switches in a row: the first may go straight to where the second did.
			joined := changed(i, func(first *model.Step) { first.Targets = steps[i+1].Targets })
			candidates = append(candidates, slices.Delete(joined, i+1, i+2))
		}
		if step.Kind == model.Switch && step.For > 0 {
			candidates = append(candidates, changed(i, func(s *model.Step) { s.For = 0 }))
		}
		if step.Kind == model.Switch && len(step.Targets) > 0 {
			candidates = append(candidates, changed(i, func(s *model.Step) { s.Targets = nil }))
		}
		if round := roundDown(step.For); len(round) > 0 && round[0] < step.For {
			candidates = append(candidates, changed(i, func(s *model.Step) { s.For = round[0] }))
		}
	}
	return candidates
}
