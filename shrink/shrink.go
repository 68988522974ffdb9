// Package shrink cuts a failing script down to the few steps that matter.
//
// It knows no process and no simulator: all that it learns comes from [Problem.Run]. Whether a script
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

// A Step is one line of a script, such as an action or a fault. Package corpus reads and writes them.
type Step = model.Step

// A Noise numbers one way for everything outside the script to go. Zero is the noise that the problem's
// script is known to fail under; Run makes of every other number a fresh one.
type Noise uint64

// A Trial asks for one run. Run must not change Script.
type Trial struct {
	Script []model.Step
	Noise  Noise
}

// An Outcome is what a trial did. The same trial must always have the same outcome.
type Outcome struct {
	// Fails tells that the run had the failure that is being shrunk.
	Fails bool
	// Executed, which is optional, is the steps that a failing run really took, with the values that
	// they really drew and the ranges of those.
	Executed []model.Step
}

// A Problem is a failing script and the means to try others.
type Problem struct {
	Script []model.Step
	// Run returns one outcome for each trial, in order. An error ends the search.
	Run func(context.Context, []Trial) ([]Outcome, error)
	// Budget bounds the number of trials.
	Budget int
	// Progress, if not nil, is called after each batch with the best script and the trials so far.
	Progress func(script []model.Step, runs int)
}

// A Result is the smallest script that was seen to fail, and the noise that it failed under.
type Result struct {
	Trial
	// Runs counts the trials.
	Runs int
	// Script failed in Failed of Sampled trials under fresh noise. Sampled is zero if the budget was too
	// small to spare any, or the search was cut short.
	Failed, Sampled int
}

// ErrPasses says that the problem's script does not fail under noise zero.
var ErrPasses = errors.New("the script to shrink does not fail")

// Shrink returns a script that fails and is no larger than the problem's. Unless the budget ran out, no
// single step could be removed from it. With an error, such as the context's, it returns the best script
// so far; Runs is zero if not even the problem's own script was tried.
func Shrink(ctx context.Context, p Problem) (Result, error) {
	s, err := begin(ctx, p)
	if err != nil {
		return Result{Trial: s.best, Runs: s.runs}, err
	}
	reserve := 0
	if p.Budget >= 4*finalSample {
		reserve = finalSample
	}
	s.limit -= reserve
	s.runPasses()
	s.limit += reserve
	failed, sampled := s.sample(reserve)
	return Result{Trial: s.best, Runs: s.runs, Failed: failed, Sampled: sampled}, s.err
}

// begin checks that the problem's own script fails.
func begin(ctx context.Context, p Problem) (*search, error) {
	s := &search{ctx: ctx, problem: p, best: Trial{Script: p.Script}, limit: p.Budget, rate: 1, rejected: map[digest]int{}}
	if !s.try(1, p.Script) && s.runs > 0 {
		return s, ErrPasses
	}
	return s, s.err
}

// runPasses applies the passes, cheap ones first.
func (s *search) runPasses() {
	s.keepExecuted()
	s.removeSteps(1)
	for len(s.best.Script) > 0 && !s.stopped() {
		s.removeSteps(s.firstTries())
		s.estimateRate()
		s.spaceEvenly()
		s.removeSteps(s.thoroughTries())
		lines := size(s.best.Script)
		s.repeatedly(replaceWithWait)
		s.removePairs()
		s.keepExecuted()
		s.lessenDamage()
		s.shrinkValues()
		s.estimateRate()
		s.spaceEvenly()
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
func size(script []model.Step) int {
	n := len(script)
	for _, step := range script {
		if step.Kind == model.Action || step.Kind == model.Fault {
			n++
		}
	}
	return n
}

// shrinkValues applies the passes over values until they come to a script that they have had before.
func (s *search) shrinkValues() {
	for seen := map[digest]bool{}; !seen[digestOf(s.best.Script)] && !s.stopped(); {
		seen[digestOf(s.best.Script)] = true
		s.repeatedly(joinNested)
		s.lowerValues()
		s.repeatedly(func([]model.Step) [][]model.Step { return removeAnyStretch(s.asDrawn()) })
		s.repeatedly(removeAndRenumber)
		s.repeatedly(removeAndAbsorb)
		s.repeatedly(reorderValues)
		s.shiftPairs()
		s.rotateDraws()
		s.removeSteps(1)
		s.keepExecuted()
	}
}
