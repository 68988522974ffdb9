package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/search"
	"github.com/seedsweep/seedsweep/explorer/internal/triage"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// UntilTheEnd, as Options.Guided, gives the search all the time of Options.For that the first seeds leave.
const UntilTheEnd = math.MaxInt

// firstSeeds is how many those are. It is no share of the time, or the search's runs would depend on the workers' speed.
const firstSeeds = 100

// loadFrontier readies a guided search, from where an earlier sweep left it.
func (j *job) loadFrontier(ctx context.Context) {
	var stored corpus.Frontier
	if j.Store != nil {
		var err error
		if stored, err = j.Store.Frontier(j.test.Package, j.test.Name); err != nil {
			j.test.Notes = append(j.test.Notes, "the guided search starts afresh: "+err.Error())
		}
	}
	of := fmt.Sprintf("%s %v %q", j.target.Binary.Build.Binary, j.target.Settings, j.Inputs)
	if stored.Of != of || len(j.target.Binary.ChangedPrograms(ctx, stored.Programs)) > 0 {
		stored = search.Inherit(stored)
	}
	// Sweeps of other seeds, such as other shards, must not make the same tries.
	stored.Of, stored.Salt = of, j.seeds.spans[0].first
	j.resumeSearch(stored)
}

func (j *job) resumeSearch(stored corpus.Frontier) {
	j.frontier = search.Resume(stored)
	if !j.countsEdges(j.target) {
		j.frontier.ForgoCoverage()
	}
}

// countsEdges tells whether a target's search has a binary with counters. Only one that was asked for insists on that.
func (o Options) countsEdges(t plan.Target) bool {
	return o.Guided > 0 && (o.Guided != UntilTheEnd || t.Binary.CanCountEdges())
}

// search makes the guided runs. Those that count edges are of an instrumented binary, whose runs are those of the
// ordinary one: every failure is confirmed there.
func (j *job) search(ctx context.Context) (err error) {
	var counting *runner.Pool
	for j.test.Guided < j.Guided && j.wanted.Err() == nil && err == nil && !passed(j.guidedEnd) {
		tries := j.frontier.Round(j.Guided - j.test.Guided)
		workers := j.swept
		if tries[0].NeedsCoverage() {
			if counting == nil {
				if counting, err = j.countingPool(ctx); err != nil {
					return err
				}
				defer counting.Close()
			}
			workers = counting
		}
		err = j.round(ctx, workers, tries)
		if err == nil && j.wanted.Err() == nil && j.file.due() {
			j.saveCheckpoint(j)
		}
		j.progress("")
	}
	j.test.States = len(j.frontier.States)
	if n := j.frontier.Dropped; n > 0 {
		j.test.Notes = append(j.test.Notes, fmt.Sprintf("the guided search holds %d states at most, and left out %d discoveries", search.MaxStates, n))
	}
	return err
}

func (j *job) countingPool(ctx context.Context) (*runner.Pool, error) {
	j.progress("building " + j.test.Package + " with coverage counters")
	binary, err := j.target.Binary.Instrumented(ctx, true, j.Profile != nil)
	if err != nil {
		return nil, err
	}
	return j.Start.Pool(binary, j.Inputs, j.Workers), nil
}

func (j *job) round(ctx context.Context, workers *runner.Pool, tries []search.Try) error {
	requests := make([]wire.Request, len(tries))
	for i, try := range tries {
		requests[i] = try.Request(wire.Request{Test: j.target.Test, Settings: j.target.Settings, Coverage: j.Profile != nil})
	}
	results, cutOff := workers.RunUntil(ctx, requests, func() bool { return passed(j.guidedEnd) })
	if errors.Is(cutOff, triage.ErrOutOfTime) && len(results) < len(tries) && j.isSuspect(time.Since(j.guidedEnd)) {
		recipe := corpus.FormatRecipe(tries[len(results)].Recipe)
		j.test.Doubts = append(j.test.Doubts, "a guided run from recipe "+recipe+" on was still going when --for ran out, after far longer than any other")
	}
	var reruns []wire.Result
	if j.Verify {
		var err error
		reruns, err = j.twin.RunAll(ctx, requests[:len(results)])
		results, cutOff = results[:len(reruns)], cmp.Or(cutOff, err)
	}
	for i := 0; i < len(results) && !j.abandoned(); i++ {
		j.test.Guided++
		if err := j.takeRun(ctx, tries[i], results, reruns, i); err != nil {
			return err
		}
	}
	return cutOff
}
