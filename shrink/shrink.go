// Package shrink cuts a failing script down to the few steps that matter.
//
// It knows no process and no simulator: all that it learns comes from [ProblemOf.Run]. Whether a script
// fails also depends on its noise, which is everything that the script leaves open. A cut disturbs the
// noise, so one that seems to lose the failure is tried again under fresh noise, the more often the less
// reliable the failure is.
//
// Trials come in batches whose size depends on the problem alone, so the result and the number of runs
// are the same however Run spreads a batch over workers.
package shrink

import (
	"context"
	"errors"

	"github.com/seedsweep/seedsweep/internal/model"
)

// Package corpus reads and writes steps and exceptions, and names the types that they may have.
type (
	Step      = model.Step      // one line of a script, such as an action or a fault
	Exception = model.Exception // one departure from the fixed schedule or the fixed delays
	Tie       = model.Tie       // an operation that a fault interrupted
	Rank      = model.Rank      // how busy a fault's node was beside the others
)

// The types of [Shrink], whose scripts are of steps. Those of [Exceptions] are of exceptions.
type (
	Problem = ProblemOf[Step]
	Trial   = TrialOf[Step]
	Result  = ResultOf[Step]
)

// A Noise numbers one way for everything outside the script to go. Zero is the noise that the problem's
// script is known to fail under; Run makes of every other number a fresh one.
type Noise uint64

// A TrialOf asks for one run. Run must not change Script.
type TrialOf[T any] struct {
	Script []T
	Noise  Noise
}

// An Outcome is what a trial did. The same trial must always have the same outcome.
type Outcome struct {
	// Fails tells that the run had the failure that is being shrunk.
	Fails bool
	// Executed, which is optional, is the steps that a failing run really took, with the values that
	// they really drew and the ranges of those.
	Executed []Step
	// Work, which is optional, is what the run cost, in any unit.
	Work int64
}

// A ProblemOf is a failing script and the means to try others.
type ProblemOf[T any] struct {
	Script []T
	// Run returns one outcome for each trial, in order. An error ends the search.
	Run func(context.Context, []TrialOf[T]) ([]Outcome, error)
	// Observe, if not nil, runs a trial and returns what its faults met.
	Observe func(context.Context, TrialOf[T]) ([]Tie, []Rank, error)
	// Budget bounds the number of trials. Work, if above zero, bounds the sum of theirs, give or take an eighth.
	Budget int
	Work   int64
	// Progress, if not nil, is called after each batch with the best script and the trials so far.
	Progress func(script []T, runs int)
}

// A ResultOf is the smallest script that was seen to fail, and the noise that it failed under.
type ResultOf[T any] struct {
	Script []T
	Noise  Noise
	// Runs counts the trials.
	Runs int
	// Script failed in Failed of Sampled trials under fresh noise. Sampled is zero if the budget was too
	// small to spare any, or the search was cut short.
	Failed, Sampled int
	// Unfinished tells that the budget ran out while the script was still getting shorter.
	Unfinished bool
}

// ErrPasses says that the problem's script does not fail under noise zero.
var ErrPasses = errors.New("the script to shrink does not fail")

// Shrink returns a script that fails and is no larger than the problem's. Unless the budget ran out, no
// single step could be removed from it before its faults were tuned to fail more often. With an error, such as the context's, it returns the best script
// so far; Runs is zero if not even the problem's own script was tried.
func Shrink(ctx context.Context, p Problem) (Result, error) {
	s, err := begin(ctx, p)
	if err != nil {
		return s.result(0, 0), err
	}
	s.original = s.executed
	if s.original == nil {
		s.original = p.Script
	}
	reserve := 0
	if p.Budget >= 4*finalSample {
		reserve = finalSample
	}
	unfinished := passes{s}.reduce(reserve)
	passes{s}.renewNotes()

	s.allow(p.Budget, p.Work+p.Work/8) // a last batch of tuning should not cut the sample short
	failed, sampled := s.sample(min(reserve, max(0, s.affordable())))
	result := s.result(failed, sampled)
	result.Unfinished = unfinished
	return result, s.err
}

func (s *search[T]) result(failed, sampled int) ResultOf[T] {
	return ResultOf[T]{Script: s.best.Script, Noise: s.best.Noise, Runs: s.runs, Failed: failed, Sampled: sampled}
}

// begin checks that the problem's own script fails.
func begin[T any](ctx context.Context, p ProblemOf[T]) (*search[T], error) {
	s := &search[T]{ctx: ctx, problem: p, best: TrialOf[T]{Script: p.Script}, limit: p.Budget, workLimit: p.Work, rate: 1, rejected: map[digest]int{}}
	if !s.try(1, p.Script) && s.runs > 0 {
		return s, ErrPasses
	}
	return s, s.err
}

// passes has the parts of a search that are only for steps.
type passes struct{ *search[Step] }

const (
	// readable is the most steps that a reader will take in.
	readable = 10
	// fewRuns is a budget of which none is kept for tuning.
	fewRuns = 500
)

// reduce shares the budget out among the passes, so that none can starve those after it. It leaves a reserve of runs,
// and tells whether the script was still getting shorter.
func (s passes) reduce(reserve int) (unfinished bool) {
	runs, work := s.problem.Budget-reserve, s.problem.Work
	s.patience = work / 4
	s.allow(runs, work*3/10)
	s.cutRoughly()
	s.allow(max(s.problem.Budget*6/10, min(runs, fewRuns)), work*5/10)
	s.apply()
	unfinished = s.gaining()
	outOfRuns := s.runs >= s.limit

	s.patience = 0
	s.allow(runs, work*6/10)
	s.tune()
	untuned := s.stopped()
	s.allow(runs, work*8/10)
	improvised := s.improvise()

	s.allow(runs, work-min(int64(reserve)*s.runWork, work/8))
	switch {
	case improvised:
		s.removeReliably()
		unfinished, untuned = false, true
	case outOfRuns && s.rate >= reliableRate:
		s.removeReliably()
	case outOfRuns || model.CountSteps(s.best.Script) > readable && s.boundByWork(): // tuning has been no use
		s.apply()
		unfinished, untuned = s.gaining(), true
	}
	if untuned {
		s.tune()
	}
	return unfinished
}

// cutRoughly is the cheapest pass, which takes most of a long script.
func (s passes) cutRoughly() {
	s.keepExecuted()
	s.removeSteps(1)
}

// apply applies the other passes, cheap ones first.
func (s passes) apply() {
	s.runsAtGain, s.workAtGain = s.runs, s.work
	s.cutIdleTime()
	s.loseAll()
	s.findScene()
	for len(s.best.Script) > 0 && !s.stopped() {
		s.removeSteps(s.firstTries())
		s.cutIdleTime()
		s.estimateRate()
		s.spaceEvenly()
		s.dropPlaces()
		s.removeSteps(s.thoroughTries())
		lines := size(s.best.Script)
		s.repeatedly(replaceWithWait)
		s.removePairs()
		s.keepExecuted()
		s.lessenDamage()
		s.shrinkValues()
		s.estimateRate()
		if size(s.best.Script) < lines { // or it has just been tried on these steps
			s.spaceEvenly()
		}
		s.advanceFaults()
		s.closeGaps()
		s.shortenFaults()
		s.lessenDamage()
		s.keepExecuted()
		// Those passes may have left a step with nothing to do.
		s.removeSteps(s.quickTries())
		if size(s.best.Script) >= lines {
			return
		}
	}
}

// size counts a step twice, and any other line once.
func size(script []Step) int { return len(script) + model.CountSteps(script) }

// shrinkValues applies the passes over values until they come to a script that they have had before.
func (s passes) shrinkValues() {
	for seen := map[digest]bool{}; !seen[digestOf(s.best.Script)] && !s.stopped(); {
		seen[digestOf(s.best.Script)] = true
		s.repeatedly(joinNested)
		s.lowerValues()
		s.repeatedly(func([]Step) [][]Step { return removeAnyStretch(s.asDrawn()) })
		s.repeatedly(removeAndRenumber)
		s.repeatedly(removeAndAbsorb)
		s.repeatedly(reorderValues)
		s.shiftPairs()
		s.rotateDraws()
		s.removeSteps(1)
		s.keepExecuted()
	}
}
