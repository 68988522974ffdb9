package triage

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

const (
	retryChunk = 32
	// A reproducer's steps are retried from minRetries to maxRetries times, and unratedRetries if it has no rate.
	minRetries     = 20
	unratedRetries = 200
	maxRetries     = 2000
	// The whole workload is run from minSeeds to maxSeeds times.
	minSeeds = 100
	maxSeeds = 20_000
	// Fewer than minSeeds runs give a rate only if minFound of them failed. Retrying ends once so many have.
	minFound = 10
	// Retrying ends once maxCostlyRetries runs have gone on until they met a bound.
	maxCostlyRetries = 3
	// missOdds is how often those runs may miss a failure that is half as frequent as it was.
	missOdds = 0.001
)

// rarestByDefault stands in where a file does not show how often a sweep meets the failure.
var rarestByDefault = corpus.Rate{Failed: 1, Runs: 1000}

// A Verdict is what retrying a reproducer showed.
type Verdict uint8

const (
	// Undecided means that the failure did not occur, but that it may still be there.
	Undecided Verdict = iota
	// StillFails means that some run had the reproducer's failure.
	StillFails
	// FailsOtherwise means that its steps gave another failure, which may be the same bug in other words.
	FailsOtherwise
	// Gone means that all its steps took effect, that none of their runs failed, and that the workload passed on
	// enough fresh seeds.
	Gone
)

// A Retrial is what became of a reproducer.
type Retrial struct {
	Verdict Verdict
	// Text gives the verdict and its grounds, with the reproducer as its subject.
	Text string
	// Request and Result are of the run that shows the failure, or else of the reproducer's own.
	Request wire.Request
	Result  wire.Result
	// Exact tells that this is the reproducer's own run.
	Exact bool
	// BySeed tells that the steps passed, and that this is a run of the whole test on a fresh seed.
	BySeed bool
}

// Fails tells whether the retrial has a failing run to show.
func (r Retrial) Fails() bool { return r.Verdict == StillFails || r.Verdict == FailsOtherwise }

// names tells whether a failure is the one that a reproducer is of. It goes by kind and name, not by id,
// so that renaming a function does not pass for a fix. A reproducer that names none is of any.
func names(r *corpus.Reproducer, f model.Failure) bool {
	return r.Kind == "" || f.Kind == r.Kind && (r.Name == "" || f.Name == r.Name)
}

// namedIn returns the run's failure that has the reproducer's id, or else the first that it names.
func namedIn(r *corpus.Reproducer, code cause.Code, run wire.Result) (model.Failure, bool) {
	if f, ok := code.Find(r.Test, r.ID, run); ok {
		return f, true
	}
	all := slices.Concat(run.Failures, run.Later)
	if i := slices.IndexFunc(all, func(f model.Failure) bool { return names(r, f) }); i >= 0 {
		return all[i], true
	}
	return model.Failure{}, false
}

// A Retry finds out whether a reproducer's bug is still there. A change to the code shifts the noise, moves lines
// and rewords messages, so one passing run proves nothing.
type Retry struct {
	Pool       *runner.Pool
	Reproducer *corpus.Reproducer
	Settings   model.Settings
	// Accepted, if not nil, tells a failure that a known line excuses.
	Accepted func(model.Failure) bool
	// StepsOnly leaves out the seeds of the whole workload, without which no bug is gone.
	StepsOnly bool
	// Progress, if not nil, is told how many of those seeds have passed.
	Progress func(passed, needed int)
}

// Run retries the reproducer.
func (r Retry) Run(ctx context.Context) (Retrial, error) {
	own := r.Reproducer.Request()
	own.Settings, own.Audit = r.Settings, true
	steps := sample{Retry: r}
	if err := steps.gather(ctx, own); err != nil {
		return Retrial{}, err
	}
	if steps.first.ByHand && r.Settings.MaxLag > 0 { // it may not have when the file was written
		lagless := r
		lagless.Settings.MaxLag = 0
		probe, err := r.Pool.Run(ctx, wire.Request{Test: own.Test, Mode: wire.Probe, Settings: lagless.Settings, Scenario: model.FromSeed(0)})
		if err != nil {
			return Retrial{}, err
		}
		if probe.ByHand { // which is how a sweep decides
			return lagless.Run(ctx)
		}
	}
	trial := Retrial{Request: own, Result: steps.first, Exact: true}
	switch {
	case steps.failed > 0:
		return steps.same.with(StillFails, "still fails", true), nil
	case trial.Result.Skipped:
		trial.Text = "is inconclusive: the test skipped itself"
		return trial, nil
	}
	tries, err := steps.retry(ctx, own)
	switch {
	case err != nil:
		return trial, err
	case steps.failed > 0:
		return steps.same.with(StillFails, fmt.Sprintf("still fails in %v runs of its steps, though not in its own", steps.rate()), false), nil
	case steps.other != nil:
		return steps.other.with(FailsOtherwise, "now fails in another way, which may be the same bug", steps.otherIsFirst), nil
	}
	passed := fmt.Sprintf("fails in %v", steps.rate())
	doubt := steps.doubt(tries)
	if doubt == "" && !r.Reproducer.MarkedFixed {
		seeds := sample{Retry: r}
		if doubt, err = seeds.sweep(ctx); err != nil {
			return trial, err
		}
		if seeds.failed > 0 {
			text := fmt.Sprintf("%s, but the bug is still there: seed %d has it", passed, seeds.same.Request.Noise[0].Seed)
			trial = seeds.same.with(StillFails, text, false)
			trial.BySeed = true
			return trial, nil
		}
		if doubt == "" {
			passed += fmt.Sprintf(", and the whole test passed on %d fresh seeds", seeds.passed)
		}
	}
	if doubt != "" {
		trial.Text = fmt.Sprintf("is inconclusive: it %s, but %s", passed, doubt)
		return trial, nil
	}
	trial.Verdict, trial.Text = Gone, passed+": the bug is gone"
	if r.Reproducer.MarkedFixed {
		trial.Text = passed + ", and is marked as fixed"
	}
	if r.Reproducer.Rate.Runs > 0 {
		trial.Text += fmt.Sprintf(" (it failed in %v when recorded)", r.Reproducer.Rate)
	}
	if len(own.Holds) > 0 && !steps.sawPlaces {
		trial.Text += "; no goroutine came to the function of a hold"
	}
	return trial, nil
}

func (r *Retrial) with(verdict Verdict, text string, exact bool) Retrial {
	return Retrial{Verdict: verdict, Text: text, Request: r.Request, Result: r.Result, Exact: exact}
}

// runsToMeet returns how many runs it takes to meet a failure of that rate.
func runsToMeet(rate corpus.Rate) float64 {
	return math.Ceil(math.Log(missOdds) / math.Log1p(-float64(max(1, rate.Failed))/float64(2*rate.Runs)))
}

// A sample adds up some runs.
type sample struct {
	Retry
	// Of the runs, failed had the reproducer's failure, and costly ran into a bound.
	runs, passed, failed, costly int
	first                        wire.Result
	// same is the first run with the reproducer's failure, and other the first with one that nobody expects.
	same, other  *Retrial
	otherIsFirst bool
	// unused holds the parts of the script that took effect in none of the passing runs.
	unused []string
	// sawPlaces tells that some run came near a hold or a stall.
	sawPlaces bool
}

func (s *sample) rate() corpus.Rate { return corpus.Rate{Failed: s.failed, Runs: s.runs} }

func (s *sample) gather(ctx context.Context, requests ...wire.Request) error {
	results, err := s.Pool.RunAll(ctx, requests)
	for i := 0; i < len(results) && err == nil; i++ {
		if results[i].Error != "" {
			return errors.New(results[i].Error)
		}
		s.add(requests[i], results[i])
	}
	return err
}

func (s *sample) add(request wire.Request, run wire.Result) {
	if s.runs == 0 {
		s.first = run
	}
	s.runs++
	s.sawPlaces = s.sawPlaces || len(run.Places) > 0
	request.Audit = false
	if slices.ContainsFunc(run.Failures, cause.Costly) {
		s.costly++
	}
	failures := run.Unexcused(func(f model.Failure) bool { return s.excused(f, run) })
	switch {
	case slices.ContainsFunc(slices.Concat(run.Failures, run.Later), func(f model.Failure) bool { return names(s.Reproducer, f) }):
		s.failed++
		if s.same == nil {
			s.same = &Retrial{Request: request, Result: run}
		}
	case slices.ContainsFunc(failures, func(f model.Failure) bool { return !s.excused(f, run) }):
		if s.other == nil {
			s.other = &Retrial{Request: request, Result: run}
			s.otherIsFirst = s.runs == 1
		}
	case len(run.Failures) == 0 && !run.Skipped:
		if s.passed == 0 {
			s.unused = slices.Clone(run.Unused)
		}
		s.passed++
		s.unused = slices.DeleteFunc(s.unused, func(text string) bool { return !slices.Contains(run.Unused, text) })
	}
}

func (s *sample) excused(f model.Failure, in wire.Result) bool {
	expected := slices.ContainsFunc(in.Workloads, func(w wire.Workload) bool { return cause.Expected(f, w.Expect) })
	return expected || s.Accepted != nil && s.Accepted(f)
}

// chunk returns how many runs to make at once, of those that are left.
func (s *sample) chunk(left int) int {
	if s.costly > 0 || cause.Costly(model.Failure{Kind: s.Reproducer.Kind}) {
		return 1
	}
	return min(left, retryChunk)
}

// retry runs each reading of the steps under their own noise, and then under fresh noise. It returns how many runs
// that should be in all.
func (s *sample) retry(ctx context.Context, own wire.Request) (tries int, _ error) {
	readings, err := readingsOf(ctx, s.Pool, own)
	if err == nil {
		err = s.gather(ctx, readings[1:]...)
	}
	each := float64(unratedRetries)
	if rate := s.Reproducer.Rate; rate.Failed > 0 {
		each = max(minRetries, runsToMeet(rate))
	}
	rated := len(readings) + int(min(each*float64(len(readings)), maxRetries))
	// The rate is that of the holds, which may be of no help any more.
	bare := own
	bare.Holds, tries = nil, rated
	if len(own.Holds) > 0 {
		tries += unratedRetries
	}
	for err == nil && s.runs < tries && s.failed < minFound && s.costly < maxCostlyRetries {
		requests := make([]wire.Request, s.chunk(tries-s.runs))
		for i := range requests {
			n := s.runs - len(readings) + i
			requests[i] = readings[n%len(readings)].Under(runner.FreshSeeds + uint64(n/len(readings)))
			if s.runs+i >= rated {
				requests[i] = bare.Under(runner.FreshSeeds + uint64(n))
			}
		}
		err = s.gather(ctx, requests...)
	}
	return tries, err
}

// doubt says why the runs of the steps do not show a fix, or returns "".
func (s *sample) doubt(tries int) string {
	switch r := s.Reproducer; {
	case s.passed < tries:
		return fmt.Sprintf("%d of those runs skipped or had an expected or accepted failure", s.runs-s.passed)
	case len(s.unused) > 0:
		return "part of it was never used: " + s.unused[0]
	case r.MarkedFixed:
	case r.Found.Runs == 0 && r.Rate.Runs == 0:
		return "how often the failure used to occur is not known" + markFixed
	case s.StepsOnly:
		return "the whole test was not swept for it"
	}
	return ""
}

const markFixed = `; if you are sure of the fix, add the line "fixed" to the file`

// SeedsLeft describes the progress of a reproducer's fresh seeds.
func SeedsLeft(passed, needed int) string {
	return fmt.Sprintf(`its steps pass; %d of %d fresh seeds have too (the line "fixed" in the file leaves those out)`, passed, needed)
}

// sweep runs the whole test on fresh seeds, and says why they do not show a fix, or returns "".
func (s *sample) sweep(ctx context.Context) (doubt string, err error) {
	found := s.Reproducer.Found
	if found.Runs < minSeeds && found.Failed < minFound { // a few seeds may have been picked by hand
		found = rarestByDefault
	}
	needed := max(minSeeds, runsToMeet(found))
	if needed > maxSeeds {
		return fmt.Sprintf("its sweep met it in only %v runs, so it would take %.0f seeds to tell", found, needed) + markFixed, nil
	}
	// Runs that skip or end in an excused failure say nothing, so there may be as many again.
	for s.passed < int(needed) && s.runs < 2*int(needed) && s.same == nil && s.other == nil && err == nil {
		if s.Progress != nil {
			s.Progress(s.passed, int(needed))
		}
		requests := make([]wire.Request, s.chunk(int(needed)-s.passed))
		for i := range requests {
			requests[i] = wire.Request{Test: s.Reproducer.Test, Settings: s.Settings}.Under(runner.FreshSeeds + uint64(s.runs+i))
		}
		err = s.gather(ctx, requests...)
	}
	switch {
	case s.other != nil:
		return fmt.Sprintf("seed %d fails in another way, which may be the same bug", s.other.Request.Noise[0].Seed), err
	case s.passed < int(needed):
		return fmt.Sprintf("only %d of %d fresh seeds of the whole test passed", s.passed, s.runs), err
	}
	return "", err
}
