// Package minimize turns a failing run into the script of its reproducer.
package minimize

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
	"github.com/seedsweep/seedsweep/shrink"
)

const (
	// Budgets are in runs. One that hangs, livelocks or runs out of memory takes seconds.
	defaultBudget = 4000
	timeoutBudget = 32
	costlyBudget  = 6
	// maxStrays ends a search whose candidates hang, livelock or run out of memory instead of failing.
	maxStrays = 8
	// maxLines is the longest script that is worth shrinking or reading.
	maxLines = 100_000
)

// A Problem is a failing run, and the means to run others like it.
type Problem struct {
	// Request asks for the one run that fails. It may be scripted already.
	Request wire.Request
	// Kind is the failure's. A kind whose every run is costly gets a very small budget.
	Kind model.Kind
	// Run returns one result for each request, in order. It may run them in parallel.
	Run func(context.Context, []wire.Request) ([]wire.Result, error)
	// Same tells whether a run has the same failure. It is never given a result with an Error.
	Same func(wire.Result) bool
	// NoShrink records the script and leaves it as it is.
	NoShrink bool
	// Budget bounds the runs. Zero chooses a bound by Kind.
	Budget int
	// Work, if above zero, bounds what they cost too, unless Budget is given.
	Work int64
	// Progress, if not nil, is told the steps left and the runs used after each batch.
	Progress func(steps, runs int)

	// refused is what the failing run asked for and did not get.
	refused []string
}

// A Result is the smallest scenario that was seen to fail. If no script could be had, that is the recipe alone.
type Result struct {
	model.Scenario
	// Rate is how often Script failed under fresh noise, if that was measured.
	Rate corpus.Rate
	// StepsBefore counts the actions and faults that it began with.
	StepsBefore int
	// Runs counts every run that was made, and Work is what they cost.
	Runs int
	Work int64
	// Unfinished tells that more runs would likely make it shorter.
	Unfinished bool
}

// ErrPasses says that the problem's own request did not fail in the same way.
var ErrPasses = errors.New("the run to shrink does not fail the same way again")

// Shrink records the failing run's script and cuts it down. The result is the same however Run spreads
// its work. With an error, such as the context's, it still returns the best reproducer so far.
func Shrink(ctx context.Context, p Problem) (best Result, _ error) {
	p.Request.Runs, p.Request.Record, p.Request.Trace = 1, true, false
	best = Result{Scenario: p.Request.Scenario, StepsBefore: corpus.CountSteps(p.Request.Steps)}
	p.meter(&best.Work)
	results, err := p.Run(ctx, []wire.Request{p.Request})
	if err != nil {
		return best, err
	}
	best.Runs = 1
	recorded := results[0]
	if recorded.Error != "" || !p.Same(recorded) {
		return best, ErrPasses
	}
	p.refused = recorded.Refused
	script := p.Request.Steps
	if !p.Request.Scripted {
		script = recorded.Script
		best.StepsBefore = corpus.CountSteps(script)
		if recorded.Truncated || len(script) > maxLines {
			return best, nil
		}
		if len(script) == 0 && (p.NoShrink || costly(p.Kind)) {
			best.Scripted = true // there is nothing that a script could do differently
			return best, nil
		}
	}

	starts := p.rememberStarts()
	if p.Request.Fixed&model.FixedSchedule != 0 && !p.NoShrink {
		p.Request.Holds = nil // its own run has no use for them, and their lines may have moved
	}
	if len(p.Request.Starts) == 0 && !p.NoShrink {
		p.Request.Starts = anchors(script, recorded.Starts)
	}
	// The shrinker moves steps toward zero, so that is to be where the workload begins.
	origin := originOf(script, p.Request.Starts)
	// Noise zero is the request's own, fixed or not. Fresh noise is whole.
	requestOf := func(trial shrink.Trial) wire.Request {
		request := p.Request
		request.Scripted, request.Steps, request.Noise = true, shrink.Delayed(trial.Script, origin), p.noise(trial.Noise)
		if trial.Noise != 0 {
			request.Fixed, request.Exceptions = 0, nil
		}
		return request
	}
	// The last eighth of the budget is kept for the noise.
	shrunk, err := shrink.Shrink(ctx, shrink.Problem{
		Script: shrink.Delayed(script, -origin), Run: runner(p, origin, requestOf), Progress: p.progress,
		Observe: func(ctx context.Context, trial shrink.Trial) ([]shrink.Tie, []shrink.Rank, error) {
			return p.observe(ctx, origin, requestOf(trial))
		},
		Budget: max(1, p.budget()-p.budget()/8-best.Runs), Work: p.workLeft(p.Work / 8),
	})
	best.Runs += shrunk.Runs
	best.Unfinished = shrunk.Unfinished
	if errors.Is(err, shrink.ErrPasses) {
		return best, nil // the recipe fails where its script does not, so the recipe is the reproducer
	}
	if shrunk.Runs > 0 {
		best.Scenario = requestOf(shrink.Trial{Script: shrunk.Script, Noise: shrunk.Noise}).Scenario
		best.Rate = corpus.Rate{Failed: shrunk.Failed, Runs: shrunk.Sampled}
	}
	if err == nil {
		err = p.rebase(ctx, &best, starts[keyOf(best.request(p.Request))])
	}
	if err == nil && !p.NoShrink {
		err = p.reduceNoise(ctx, &best)
	}
	if len(best.Starts) == 0 {
		best.Starts = starts.of(best.request(p.Request))
	}
	if errors.Is(err, errTooCostly) {
		err = nil
	}
	return best, err
}

func (p Problem) observe(ctx context.Context, origin time.Duration, request wire.Request) ([]shrink.Tie, []shrink.Rank, error) {
	request.Audit = true
	results, err := p.Run(ctx, []wire.Request{request})
	if err != nil {
		return nil, nil, err
	}
	for i, tie := range results[0].Ties {
		results[0].Ties[i].From = max(0, tie.From-origin)
	}
	return results[0].Ties, results[0].Ranks, nil
}

// request returns the request that runs the result.
func (r Result) request(base wire.Request) wire.Request {
	base.Scenario = r.Scenario
	return base
}

// fails is false for a run that was refused a call which the problem's own was not: it may fail for that alone.
func (p Problem) fails(r wire.Result) bool {
	isNew := func(call string) bool { return !slices.Contains(p.refused, call) }
	return r.Error == "" && p.Same(r) && !slices.ContainsFunc(r.Refused, isNew)
}

func (p Problem) budget() int {
	switch {
	case p.NoShrink:
		return 2 // to record the script, and to see that it fails
	case p.Budget > 0:
		return p.Budget
	case p.Kind == model.Timeout:
		return timeoutBudget
	case costly(p.Kind):
		return costlyBudget
	}
	return defaultBudget
}

// costly tells whether a run that fails this way has gone on until it met one of its bounds.
func costly(kind model.Kind) bool { return cause.Costly(model.Failure{Kind: kind}) }

var errTooCostly = errors.New("too many candidates ran into a bound")

// runner returns the function through which the shrinker runs its trials.
func runner[T any](p Problem, origin time.Duration, requestOf func(shrink.TrialOf[T]) wire.Request) func(context.Context, []shrink.TrialOf[T]) ([]shrink.Outcome, error) {
	strays := 0
	return func(ctx context.Context, trials []shrink.TrialOf[T]) ([]shrink.Outcome, error) {
		if strays >= maxStrays {
			return nil, errTooCostly
		}
		requests := make([]wire.Request, len(trials))
		for i, trial := range trials {
			requests[i] = requestOf(trial)
		}
		results, err := p.Run(ctx, requests)
		outcomes := make([]shrink.Outcome, len(results))
		for i, result := range results {
			outcomes[i].Fails = p.fails(result) && (!misdated(requests[i].Scenario) || misdated(p.Request.Scenario))
			outcomes[i].Work = WorkOf(result)
			if outcomes[i].Fails && !result.Truncated {
				outcomes[i].Executed = shrink.Delayed(result.Script, -origin)
			}
			if !outcomes[i].Fails && len(result.Failures) > 0 && result.Failures[0].Kind != model.Timeout && costly(result.Failures[0].Kind) {
				strays++
			}
		}
		return outcomes, err
	}
}

// noise gives each failing run its own series of fresh seeds, short enough to read.
func (p Problem) noise(n shrink.Noise) model.Recipe {
	if n == 0 {
		return p.Request.Noise
	}
	base := crc32.ChecksumIEEE([]byte(corpus.FormatRecipe(p.Request.Noise))) % 1_000_000
	return model.Recipe{{Seed: uint64(base) + uint64(n)}}
}

func (p Problem) progress(script []model.Step, runs int) {
	if p.Progress != nil {
		p.Progress(corpus.CountSteps(script), 1+runs)
	}
}

// Includes tells whether r has every action and fault that other has, as often, and the same kinds of
// damage. It is then most likely the same bug, shrunk less well.
func (r Result) Includes(other Result) bool {
	left := ingredients(r.Steps)
	for _, name := range ingredients(other.Steps) {
		i := slices.Index(left, name)
		if i < 0 {
			return false
		}
		left = slices.Delete(left, i, i+1)
	}
	return true
}

func ingredients(script []model.Step) (names []string) {
	for _, step := range script {
		if name, ok := model.NameOf(step); ok {
			names = append(names, name)
		}
		for _, damage := range model.DamageOf(step) {
			names = append(names, fmt.Sprint("damage to a directory: ", damage.Kind == "forget"))
		}
	}
	return names
}
