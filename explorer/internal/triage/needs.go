package triage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/minimize"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// needsChunk is small, since the first runs usually settle the matter.
const needsChunk = 8

// findNeeds finds out whether a failure needs lag, and whether it needs the strict disk.
func (t *Triage) findNeeds(ctx context.Context, f *finding) (err error) {
	f.NeedsLag = false
	if !f.LagFree {
		f.NeedsLag, err = t.staysAway(ctx, f, slices.Concat(t.retriesOf(f), t.seedsFor(f)), "without lag", func(s *model.Settings) { s.MaxLag = 0 })
	}
	if err == nil {
		f.BreaksRule, err = t.brokenRule(ctx, f)
	}
	return err
}

// brokenRule returns a rule of the common disk that the reproducer must break to fail, or "".
func (t *Triage) brokenRule(ctx context.Context, f *finding) (string, error) {
	damages := func(step model.Step) bool { return len(model.DamageOf(step)) > 0 }
	if f.Reproducer.Scripted && !slices.ContainsFunc(f.Reproducer.Steps, damages) {
		return "", nil
	}
	request := f.Reproducer.Request()
	request.Record = true
	results, err := t.poolFor(f.Inputs).RunAll(ctx, []wire.Request{request})
	if err != nil {
		return "", err
	}
	var rule string
	for _, step := range results[0].Script {
		for _, damage := range model.DamageOf(step) {
			rule = cmp.Or(damage.Rule, rule)
		}
	}
	if rule == "" {
		return "", nil
	}
	needed, err := t.staysAway(ctx, f, t.retriesOf(f), "on the common disk", func(s *model.Settings) { s.Disk = model.CommonDisk })
	if !needed {
		return "", err
	}
	return rule, nil
}

// retriesOf returns the runs of a failure's reproducer. Changing a setting shifts the schedule too, so one passing run
// proves nothing: it takes enough fresh noise to have met the failure several times over.
func (t *Triage) retriesOf(f *finding) []wire.Request {
	rate := t.seedRate(f)
	if r := f.Reproducer.Rate; r.Failed > 0 {
		rate = float64(r.Failed) / float64(r.Runs)
	}
	requests := []wire.Request{f.Examples[0], f.Reproducer.Request()}
	for i := range f.triesAt(rate) {
		requests = append(requests, f.Reproducer.Request().Under(runner.FreshSeeds+uint64(i)))
	}
	return requests
}

// seedsFor returns fresh seeds of the whole test, which may come to a failure by other steps than its reproducer's.
func (t *Triage) seedsFor(f *finding) (requests []wire.Request) {
	for i := range f.triesAt(t.seedRate(f)) {
		request := f.Examples[0]
		request.Scenario = model.FromSeed(runner.FreshSeeds + uint64(i))
		requests = append(requests, request)
	}
	return requests
}

func (t *Triage) seedRate(f *finding) float64 {
	return float64(max(1, f.Count)) / float64(max(1, t.test.Runs))
}

func (f *finding) triesAt(rate float64) int {
	if f.costly() {
		return 2
	}
	return min(max(retryChunk, int(8/rate)), maxRetries)
}

// staysAway tells whether none of some runs has the failure, once a setting has been changed.
func (t *Triage) staysAway(ctx context.Context, f *finding, requests []wire.Request, how string, change func(*model.Settings)) (bool, error) {
	for i := range requests {
		change(&requests[i].Settings)
	}
	t.Progress("running " + f.ID + " " + how)
	work := minimize.DefaultWork / 4
	for batch := range slices.Chunk(requests, needsChunk) {
		if work < 0 {
			return false, nil // it is not known to
		}
		results, err := t.poolFor(f.Inputs).RunAll(ctx, batch)
		if err != nil {
			return false, fmt.Errorf("running %s %s: %w", f.ID, how, err)
		}
		if slices.ContainsFunc(results, t.hasFailure(f)) {
			return false, nil
		}
		for _, run := range results {
			work -= minimize.WorkOf(run)
		}
	}
	return true, nil
}
