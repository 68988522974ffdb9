// Package minimize turns a failing run into the script of its reproducer.
package minimize

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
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
	Kind wire.Kind
	// Run returns one result for each request, in order. It may run them in parallel.
	Run func(context.Context, []wire.Request) ([]wire.Result, error)
	// Same tells whether a run has the same failure. It is never given a result with an Error.
	Same func(wire.Result) bool
	// NoShrink records the script and leaves it as it is.
	NoShrink bool
	// Budget bounds the runs. Zero chooses a bound by Kind.
	Budget int
	// Progress, if not nil, is told the steps left and the runs used after each batch.
	Progress func(steps, runs int)
}

// A Result is the smallest script that was seen to fail. Most of its fields are those of a
// corpus.Reproducer.
type Result struct {
	Script []wire.Step
	Starts []wire.Start
	Noise  wire.Recipe
	// Seeded tells that no script could be had, so that Noise must draw the steps too.
	Seeded bool
	// Plain and Exceptions say what has been taken out of the noise.
	Plain      wire.Plainness
	Exceptions []wire.Step
	// Rate is how often Script failed under fresh noise, if that was measured.
	Rate corpus.Rate
	// StepsBefore and Steps count actions and faults.
	StepsBefore, Steps int
	// Runs counts every run that was made.
	Runs int
}

// ErrPasses says that the problem's own request did not fail in the same way.
var ErrPasses = errors.New("the run to shrink does not fail the same way again")

// Shrink records the failing run's script and cuts it down. The result is the same however Run spreads
// its work. With an error, such as the context's, it still returns the best reproducer so far.
func Shrink(ctx context.Context, p Problem) (Result, error) {
	p.Request.Runs, p.Request.Record, p.Request.Trace = 1, true, false
	steps := corpus.CountSteps(p.Request.Script)
	best := Result{Plain: p.Request.Plain, Exceptions: p.Request.Exceptions, Script: p.Request.Script, Starts: p.Request.Starts, Noise: p.Request.Recipe, Seeded: !p.Request.Scripted, StepsBefore: steps, Steps: steps}
	results, err := p.Run(ctx, []wire.Request{p.Request})
	if err != nil {
		return best, err
	}
	best.Runs = 1
	recorded := results[0]
	if !p.fails(recorded) {
		return best, ErrPasses
	}
	script := p.Request.Script
	if !p.Request.Scripted {
		script = recorded.Script
		best.StepsBefore, best.Steps = corpus.CountSteps(script), corpus.CountSteps(script)
		if recorded.Truncated || len(script) > maxLines {
			return best, nil
		}
		if len(script) == 0 && (p.NoShrink || costly(p.Kind)) {
			best.Seeded = false // there is nothing that a script could do differently
			return best, nil
		}
	}

	starts := p.rememberStarts()
	// Noise zero is the request's own, plain or not. Fresh noise is whole.
	requestOf := func(trial shrink.Trial) wire.Request {
		request := p.Request
		if request.Scripted, request.Script, request.Recipe = true, trial.Script, p.noise(trial.Noise); trial.Noise != 0 {
			request.Plain, request.Exceptions = 0, nil
		}
		return request
	}
	// The last eighth of the budget is kept for the noise.
	shrunk, err := shrink.Shrink(ctx, shrink.Problem{Script: script, Run: p.runner(requestOf), Budget: max(1, p.budget()-p.budget()/8-best.Runs), Progress: p.progress})
	best.Runs += shrunk.Runs
	if errors.Is(err, shrink.ErrPasses) {
		return best, nil // the recipe fails where its script does not, so the recipe is the reproducer
	}
	if shrunk.Runs > 0 {
		request := requestOf(shrunk.Trial)
		best.Script, best.Noise, best.Seeded, best.Plain, best.Exceptions = request.Script, request.Recipe, false, request.Plain, request.Exceptions
		best.Steps, best.Rate = corpus.CountSteps(shrunk.Script), corpus.Rate{Failed: shrunk.Failed, Runs: shrunk.Sampled}
	}
	for _, part := range []wire.Plainness{wire.PlainDelays, wire.PlainSchedule} {
		if err == nil && best.Plain&part == 0 && !p.NoShrink && !costly(p.Kind) {
			err = p.makePlain(ctx, &best, part)
		}
	}
	if len(best.Starts) == 0 {
		best.Starts = starts.of(best.request(p.Request))
	}
	if errors.Is(err, errTooCostly) {
		err = nil
	}
	return best, err
}

// request returns the request that runs the result.
func (r Result) request(base wire.Request) wire.Request {
	base.Scripted, base.Script, base.Recipe, base.Plain, base.Exceptions = true, r.Script, r.Noise, r.Plain, r.Exceptions
	return base
}

func (p Problem) fails(r wire.Result) bool { return r.Error == "" && p.Same(r) }

func (p Problem) budget() int {
	switch {
	case p.NoShrink:
		return 2 // to record the script, and to see that it fails
	case p.Budget > 0:
		return p.Budget
	case p.Kind == wire.Timeout:
		return timeoutBudget
	case costly(p.Kind):
		return costlyBudget
	}
	return defaultBudget
}

// costly tells whether a run that fails this way has gone on until it met one of its bounds.
func costly(kind wire.Kind) bool { return cause.Costly(wire.Failure{Kind: kind}) }

var errTooCostly = errors.New("too many candidates ran into a bound")

// runner returns the function through which the shrinker runs its trials.
func (p Problem) runner(requestOf func(shrink.Trial) wire.Request) func(context.Context, []shrink.Trial) ([]shrink.Outcome, error) {
	strays := 0
	return func(ctx context.Context, trials []shrink.Trial) ([]shrink.Outcome, error) {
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
			outcomes[i].Fails = p.fails(result)
			if outcomes[i].Fails && !result.Truncated {
				outcomes[i].Executed = result.Script
			}
			if !outcomes[i].Fails && len(result.Failures) > 0 && result.Failures[0].Kind != wire.Timeout && costly(result.Failures[0].Kind) {
				strays++
			}
		}
		return outcomes, err
	}
}

// noise gives each failing run its own series of fresh seeds, short enough to read.
func (p Problem) noise(n shrink.Noise) wire.Recipe {
	if n == 0 {
		return p.Request.Recipe
	}
	base := crc32.ChecksumIEEE([]byte(corpus.FormatRecipe(p.Request.Recipe))) % 1_000_000
	return wire.Recipe{{Seed: uint64(base) + uint64(n)}}
}

func (p Problem) progress(script []wire.Step, runs int) {
	if p.Progress != nil {
		p.Progress(corpus.CountSteps(script), 1+runs)
	}
}

// Includes tells whether r has every action and fault that other has, as often, and the same kinds of
// damage. It is then most likely the same bug, shrunk less well.
func (r Result) Includes(other Result) bool {
	left := ingredients(r.Script)
	for _, name := range ingredients(other.Script) {
		i := slices.Index(left, name)
		if i < 0 {
			return false
		}
		left = slices.Delete(left, i, i+1)
	}
	return true
}

func ingredients(script []wire.Step) (names []string) {
	for _, step := range script {
		if step.Kind == wire.Action || step.Kind == wire.Fault {
			names = append(names, step.Name)
		}
		for _, damage := range step.Damage {
			names = append(names, fmt.Sprint("damage to a directory: ", damage.Kind == "forget"))
		}
	}
	return names
}
