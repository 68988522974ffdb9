package minimize

import (
	"context"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
	"github.com/seedsweep/seedsweep/shrink"
)

const (
	// holdTrial is the runs that each choice of holds gets, and holdSample those that measure the best.
	holdTrial  = 8
	holdSample = 40
	// holdNoise is past the noises that have been tried so far.
	holdNoise = 2 * sampleNoise
)

// findHolds is for a failure that needs its preemptions, which fresh noise seldom draws. It looks for holds at
// their places that bring it about clearly more often.
func (p Problem) findHolds(ctx context.Context, best *Result) error {
	noise := shrink.Noise(holdNoise)
	measure := func(holds []model.Hold, runs int) (corpus.Rate, error) {
		requests := make([]wire.Request, runs)
		for i := range requests {
			noise++
			requests[i] = best.request(p.Request).Under(p.noise(noise)[0].Seed)
			requests[i].Holds = holds
		}
		best.Runs += runs
		results, err := p.Run(ctx, requests)
		results = slices.DeleteFunc(results, func(r wire.Result) bool { return !p.fails(r) })
		return corpus.Rate{Failed: len(results), Runs: runs}, err
	}
	var chosen []model.Hold
	most := best.Rate.Failed * holdTrial / best.Rate.Runs
	for _, holds := range holdChoices(best.Exceptions) {
		if most == holdTrial || best.Runs+holdTrial+holdSample > p.budget() || p.workLeft(best.Work) == 1 {
			break
		}
		rate, err := measure(holds, holdTrial)
		if err != nil {
			return err
		}
		if rate.Failed > most {
			chosen, most = holds, rate.Failed
		}
	}
	if chosen == nil {
		return nil
	}
	rate, err := measure(chosen, holdSample)
	if err == nil && rate.Failed >= best.Rate.Failed*holdSample/best.Rate.Runs+holdSample/5 {
		best.Holds, best.Rate = chosen, rate
	}
	return err
}

// holdChoices returns each place of a preemption alone, then in pairs, and then all of them. Their order matters.
func holdChoices(exceptions []model.Exception) (choices [][]model.Hold) {
	var all []model.Hold
	for _, exception := range exceptions {
		if sw, _ := exception.(model.Switch); sw.Hold.Place != "" && !slices.Contains(all, sw.Hold) {
			all = append(all, sw.Hold)
			choices = append(choices, []model.Hold{sw.Hold})
		}
	}
	for i, second := range all {
		for _, first := range all[:i] {
			choices = append(choices, []model.Hold{first, second}, []model.Hold{second, first})
		}
	}
	if len(all) > 2 {
		choices = append(choices, all)
	}
	return choices
}
