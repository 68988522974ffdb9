package minimize

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
	"github.com/seedsweep/seedsweep/shrink"
)

// A startLog holds when Chaos and Repeat began in each failing run, so that the best needs no further run to tell.
type startLog map[[sha256.Size]byte][]model.Start

// rememberStarts makes p.Run fill a log.
func (p *Problem) rememberStarts() startLog {
	log, run, fails := startLog{}, p.Run, p.fails
	p.Run = func(ctx context.Context, requests []wire.Request) ([]wire.Result, error) {
		results, err := run(ctx, requests)
		for i, result := range results {
			if fails(result) {
				log[keyOf(requests[i])] = result.Starts
			}
		}
		return results, err
	}
	return log
}

// keyOf only counts the exceptions, and leaves out the notes of steps. Both get their notes after their last run.
func keyOf(r wire.Request) [sha256.Size]byte {
	same := wire.Request{Scenario: model.Scenario{Noise: r.Noise, Fixed: r.Fixed}, Runs: len(r.Exceptions)}
	for _, step := range r.Steps {
		damage := slices.Clone(model.DamageOf(step))
		for i := range damage {
			damage[i].Note = ""
		}
		if fault, ok := step.(model.Fault); ok {
			fault.Note = ""
			step = fault
		}
		same.Steps = append(same.Steps, model.WithDamage(step, damage))
	}
	return sha256.Sum256(same.Append(nil))
}

// of returns the starts of a request's run that its steps count from.
func (l startLog) of(r wire.Request) []model.Start {
	needed := map[string]bool{}
	starts := l[keyOf(r)]
	for _, step := range r.Steps {
		if lane, ok := model.LaneOf(step); ok {
			needed[model.RepeatCall(lane.Caller)] = true
		} else if _, ok := step.(model.Fault); ok {
			for n := range starts {
				needed[model.ChaosCall(n+1)] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(starts), func(s model.Start) bool { return !needed[s.Call] })
}

// slowStart is a wait before the first step that is likely to differ from run to run, as an election does.
const slowStart = 100 * time.Millisecond

// anchors returns the starts that a script's trials should count from, if there is a need. A call that is not the
// workload's first of its kind, and began after the first step, might not be made at all without that step.
func anchors(script []model.Step, starts []model.Start) []model.Start {
	first := slices.IndexFunc(script, model.Timed)
	slow := func(s model.Start) bool { return s.At >= slowStart }
	unsure := func(s model.Start) bool {
		return s.At > model.TimeOf(script[first]) && s.Call != model.ChaosCall(1) && s.Call != model.RepeatCall("")
	}
	if first < 0 || !slices.ContainsFunc(starts, slow) || slices.ContainsFunc(starts, unsure) {
		return nil
	}
	return starts
}

// misdated tells whether an action is dated long before its Repeat begins, and so before it can really start.
func misdated(s model.Scenario) bool {
	return slices.ContainsFunc(s.Steps, func(step model.Step) bool {
		action, ok := step.(model.Action)
		return ok && slices.ContainsFunc(s.Starts, func(start model.Start) bool {
			return start.Call == model.RepeatCall(action.Caller) && start.At-action.At >= slowStart
		})
	})
}

// originOf returns the last whole millisecond before all of a script's steps and starts.
func originOf(script []model.Step, starts []model.Start) time.Duration {
	first := slices.IndexFunc(script, model.Timed)
	if first < 0 || len(starts) == 0 {
		return 0
	}
	origin := model.TimeOf(script[first])
	for _, start := range starts {
		origin = min(origin, start.At)
	}
	return origin.Truncate(time.Millisecond)
}

// rebase gives the steps the times that they have in their own run, if that still fails then.
func (p Problem) rebase(ctx context.Context, best *Result, actual []model.Start) error {
	sameCall := func(a, b model.Start) bool { return a.Call == b.Call }
	if !slices.EqualFunc(actual, best.Starts, sameCall) || slices.Equal(actual, best.Starts) || best.Runs >= p.budget() {
		return nil
	}
	moved := best.request(p.Request)
	moved.Steps, moved.Starts = nil, actual
	for i, step := range best.Steps {
		call := 0
		for call+1 < len(actual) && best.Starts[call+1].At <= model.TimeOf(step) {
			call++
		}
		exact := actual[call].At - best.Starts[call].At
		by := exact.Round(time.Millisecond)
		if by < exact { // or the step might come before its call
			by += time.Millisecond
		}
		moved.Steps = append(moved.Steps, shrink.Delayed(best.Steps[i:i+1], by)...)
	}
	timed := slices.DeleteFunc(slices.Clone(moved.Steps), func(step model.Step) bool { return !model.Timed(step) })
	if !slices.IsSortedFunc(timed, func(a, b model.Step) int { return cmp.Compare(model.TimeOf(a), model.TimeOf(b)) }) {
		return nil
	}
	best.Runs++
	results, err := p.Run(ctx, []wire.Request{moved})
	if err == nil && p.fails(results[0]) {
		best.Scenario = moved.Scenario
	}
	return err
}
