package minimize

import (
	"context"
	"errors"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
	"github.com/seedsweep/seedsweep/shrink"
)

const (
	// maxExceptions is the most that a reader would rather have than noise, and maxToShrink the longest
	// list from which there is any hope of getting there.
	maxExceptions = 10
	maxToShrink   = 5000
	// noiseBudget is the runs for each part of the noise. A test with no steps has nothing else to
	// spend on, and gets bareFactor times as many.
	noiseBudget = 240
	bareFactor  = 6
	// One run in sampleShare looks for noise that fails with few exceptions to begin with.
	sampleShare = 15
)

// reduceNoise says what the best script needs of its noise, in as few lines as it can.
func (p Problem) reduceNoise(ctx context.Context, best *Result) error {
	for _, part := range []model.Aspects{model.FixedDelays, model.FixedSchedule} {
		if best.Fixed&part != 0 || costly(p.Kind) {
			continue
		}
		if err := p.fixNoise(ctx, best, part); err != nil {
			return err
		}
	}
	if len(p.Request.Exceptions) > 0 {
		if err := p.renewNotes(ctx, best); err != nil {
			return err
		}
	}
	if best.Rate.Runs == 0 || best.Rate.Reliable() {
		return nil
	}
	return p.findHolds(ctx, best)
}

// fixNoise takes away one part of the best script's noise, but for the few exceptions that matter.
// If they are not few, it leaves the noise as it is.
func (p Problem) fixNoise(ctx context.Context, best *Result, part model.Aspects) error {
	budget := noiseBudget
	if corpus.CountSteps(best.Steps) == 0 {
		budget *= bareFactor
	}
	budget = min(budget, p.budget()-best.Runs)
	if budget < 4 || p.workLeft(best.Work) == 1 {
		return nil
	}
	base := best.request(p.Request)
	with := func(noise model.Recipe, exceptions []model.Exception) wire.Request {
		request := base
		request.Noise, request.Fixed, request.Exceptions = noise, base.Fixed|part, slices.Concat(base.Exceptions, exceptions)
		return request
	}
	run := func(requests ...wire.Request) ([]wire.Result, error) {
		best.Runs, budget = best.Runs+len(requests), budget-len(requests)
		return p.Run(ctx, requests)
	}

	explained := base
	explained.Explain = part
	results, err := run(explained, with(base.Noise, nil))
	switch {
	case err != nil || part == model.FixedDelays && len(results[0].Exceptions) == 0: // nothing was sent
		return err
	case p.fails(results[1]):
		best.Fixed |= part
		return nil
	}
	noise, exceptions := base.Noise, results[0].Exceptions
	samples := make([]wire.Request, budget/sampleShare)
	for i := range samples {
		samples[i] = explained
		samples[i].Noise = p.noise(sampleNoise + shrink.Noise(i))
	}
	if results, err = run(samples...); err != nil {
		return err
	}
	for i, r := range results {
		if p.fails(r) && len(r.Exceptions) < len(exceptions) {
			noise, exceptions = samples[i].Noise, r.Exceptions
		}
	}
	if len(exceptions) > maxToShrink {
		return nil
	}

	shrunk, err := shrink.Exceptions(ctx, shrink.ProblemOf[model.Exception]{
		Script: exceptions, Budget: budget - 1, Work: p.workLeft(best.Work),
		Run:      runner(p, 0, func(trial shrink.TrialOf[model.Exception]) wire.Request { return with(noise, trial.Script) }),
		Progress: func(_ []model.Exception, runs int) { p.progress(best.Steps, best.Runs+runs) },
	})
	best.Runs += shrunk.Runs
	if errors.Is(err, shrink.ErrPasses) {
		return nil
	}
	if err != nil || len(shrunk.Script) > maxExceptions {
		return err
	}
	// One more run says where each exception now takes effect.
	final := with(noise, shrunk.Script)
	final.Explain = part
	if results, err = run(final); err == nil {
		best.Noise, best.Fixed, best.Exceptions = noise, final.Fixed, slices.Concat(base.Exceptions, withNotes(shrunk.Script, results[0].Exceptions))
	}
	return err
}

// renewNotes is for exceptions that were read from a file, and so have none. Its one run may be past the budget.
func (p Problem) renewNotes(ctx context.Context, best *Result) error {
	if len(best.Exceptions) == 0 {
		return nil
	}
	request := best.request(p.Request)
	request.Explain = best.Fixed
	best.Runs++
	results, err := p.Run(ctx, []wire.Request{request})
	if err == nil {
		best.Exceptions = withNotes(best.Exceptions, results[0].Exceptions)
	}
	return err
}

// sampleNoise is past the fresh noises that shrinking the script may have used.
const sampleNoise = 100_000

// withNotes gives each exception the note that it had when it took effect, or none.
func withNotes(exceptions, executed []model.Exception) (noted []model.Exception) {
	for _, exception := range exceptions {
		switch x := exception.(type) {
		case model.Switch:
			twin := last(executed, func(twin model.Switch) bool { return twin.Goroutine == x.Goroutine && twin.Position == x.Position })
			x.Note, x.Hold = twin.Note, twin.Hold
			noted = append(noted, x)
		case model.Delay:
			x.Note = last(executed, func(twin model.Delay) bool { return twin.From == x.From && twin.To == x.To && twin.Packet == x.Packet }).Note
			noted = append(noted, x)
		}
	}
	return noted
}

// last returns the last exception of its type that matches, or a zero one.
func last[T model.Exception](exceptions []model.Exception, matches func(T) bool) (found T) {
	for _, exception := range exceptions {
		if x, ok := exception.(T); ok && matches(x) {
			found = x
		}
	}
	return found
}
