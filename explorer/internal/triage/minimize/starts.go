package minimize

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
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

// keyOf only counts the exceptions, and leaves out the notes of damage. Both get their notes after their last run.
func keyOf(r wire.Request) [sha256.Size]byte {
	same := wire.Request{Scenario: model.Scenario{Noise: r.Noise, Fixed: r.Fixed}, Runs: len(r.Exceptions)}
	for _, step := range r.Steps {
		damage := slices.Clone(model.DamageOf(step))
		for i := range damage {
			damage[i].Note = ""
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
