package shrink

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"

	"github.com/seedsweep/seedsweep/internal/wire"
)

const (
	// batchSize trades parallelism against the trials that are wasted once one of a batch fails.
	batchSize = 8
	// A cut is given up after minTries to maxTries runs that do not fail.
	minTries = 6
	maxTries = 40
	// rateSample trials estimate the failure's rate for the search, and finalSample for the result.
	rateSample  = 16
	finalSample = 40
)

// A search holds the best script and spends the budget. Once it has stopped, every trial comes back as
// not failing without being run, so passes need no error handling.
type search[T any] struct {
	ctx     context.Context
	problem ProblemOf[T]
	err     error

	best     TrialOf[T]
	executed []Step
	// original is what the problem's own script executed, or that script if its run did not say.
	original []Step
	// rate estimates how often the script rated fails under fresh noise.
	rate  float64
	rated digest

	runs, limit     int
	work, workLimit int64
	// runWork is what a trial of the last batch cost.
	runWork int64
	// runsAtGain and workAtGain are those that had been spent when the script last got shorter. The search stops
	// once it has spent patience since then, if that is above zero.
	runsAtGain           int
	workAtGain, patience int64

	lastNoise Noise
	// fixedNoise is set if fresh noise is never to be tried.
	fixedNoise bool
	// rejected counts the runs of each candidate that have not failed, so that none is paid for twice.
	rejected map[digest]int
}

type digest [sha256.Size]byte

func digestOf[T any](script []T) digest {
	var request wire.Request
	request.Steps, _ = any(script).([]Step)
	request.Exceptions, _ = any(script).([]Exception)
	return sha256.Sum256(request.Append(nil))
}

func (s *search[T]) stopped() bool {
	return s.err != nil || s.runs >= s.limit || s.workLimit > 0 && s.work >= s.workLimit || s.stalled()
}

// stalled takes a few batches at least, however costly they are: one that gains nothing shows little.
func (s *search[T]) stalled() bool {
	return s.patience > 0 && s.work-s.workAtGain > s.patience && s.runs-s.runsAtGain > 4*batchSize
}

// gaining tells whether the budget has stopped a search that was still making the script shorter.
func (s *search[T]) gaining() bool {
	return s.stopped() && !s.stalled() && s.runs-s.runsAtGain <= max(s.runs/3, 4*batchSize)
}

// allow sets the runs and the work, both counted from the start, at which the search stops.
func (s *search[T]) allow(runs int, work int64) { s.limit, s.workLimit = runs, work }

// affordable returns about how many more trials there may be before the search stops.
func (s *search[T]) affordable() int {
	if s.workLimit == 0 || s.runWork == 0 {
		return s.limit - s.runs
	}
	work := s.workLimit - s.work
	if s.patience > 0 {
		work = min(work, s.patience)
	}
	return int(min(int64(s.limit-s.runs), work/s.runWork))
}

// boundByWork tells whether the work will run out before the runs do.
func (s *search[T]) boundByWork() bool { return s.affordable() < s.limit-s.runs }

func (s *search[T]) freshNoise() Noise {
	s.lastNoise++
	return s.lastNoise
}

// run returns the outcomes of as many of the trials as the budget allows.
func (s *search[T]) run(trials []TrialOf[T]) []Outcome {
	if s.err == nil {
		s.err = context.Cause(s.ctx)
	}
	if s.stopped() || len(trials) == 0 {
		return nil
	}
	trials = trials[:min(len(trials), s.limit-s.runs)]
	outcomes, err := s.problem.Run(s.ctx, trials)
	if err == nil && len(outcomes) != len(trials) {
		err = fmt.Errorf("shrink: got %d outcomes for %d trials", len(outcomes), len(trials))
	}
	if err != nil {
		s.err = err
		return nil
	}
	s.runs += len(trials)
	before := s.work
	for _, outcome := range outcomes {
		s.work += outcome.Work
	}
	s.runWork = (s.work - before) / int64(len(trials))
	if s.problem.Progress != nil {
		s.problem.Progress(s.best.Script, s.runs)
	}
	return outcomes
}

// try runs a candidate up to tries times, and adopts it if it fails.
func (s *search[T]) try(tries int, candidate []T) bool {
	return s.first(tries, [][]T{candidate}) == 0
}

// first adopts the first candidate that is seen to fail and returns its index, or else -1. Each runs
// under the best script's noise and then under fresh noise, up to tries times in all. They take turns,
// so that a hopeless one costs little while another can succeed.
func (s *search[T]) first(tries int, candidates [][]T) int {
	digests := make([]digest, len(candidates))
	for i, candidate := range candidates {
		digests[i] = digestOf(candidate)
	}
	type turn struct{ attempt, candidate int }
	var turns []turn
	for attempt := range tries {
		for i := range candidates {
			if attempt >= s.rejected[digests[i]] {
				turns = append(turns, turn{attempt, i})
			}
		}
	}
	for len(turns) > 0 && !s.stopped() {
		var trials []TrialOf[T]
		for _, turn := range turns[:min(len(turns), batchSize)] {
			noise := s.best.Noise
			if turn.attempt > 0 {
				// The old noise is the likeliest to fail, so it gets a batch to itself.
				if turns[0].attempt == 0 {
					break
				}
				noise = s.freshNoise()
			}
			trials = append(trials, TrialOf[T]{Script: candidates[turn.candidate], Noise: noise})
		}
		for i, outcome := range s.run(trials) {
			if outcome.Fails && !s.noProgress(trials[i].Script, outcome.Executed) {
				if len(trials[i].Script) < len(s.best.Script) {
					s.runsAtGain, s.workAtGain = s.runs, s.work
				}
				s.best, s.executed = trials[i], outcome.Executed
				return turns[i].candidate
			}
			s.rejected[digests[turns[i].candidate]] = turns[i].attempt + 1
		}
		turns = turns[len(trials):]
	}
	return -1
}

// tryAsReliable adopts a candidate only if it fails about as often as the best script does. It is for
// changes that make a script no shorter, and so are not worth a less reliable reproducer.
func (s *search[T]) tryAsReliable(candidate []T) bool {
	left := min(maxTries, int(math.Ceil(8/s.rate)))
	need := int(math.Ceil(0.8 * s.rate * float64(left)))
	for left >= need && !s.stopped() {
		trials := s.underFreshNoise(candidate, min(left, batchSize))
		left -= len(trials)
		for i, outcome := range s.run(trials) {
			if !outcome.Fails {
				continue
			}
			need--
			if need == 0 {
				s.best, s.executed = trials[i], outcome.Executed
				return true
			}
		}
	}
	return false
}

// tryMoreReliable adopts a candidate only if it fails clearly more often than the best script does.
func (s *search[T]) tryMoreReliable(candidate []T) {
	const margin = 0.15
	if s.rate+margin > 1 {
		return
	}
	var failed int
	var best TrialOf[T]
	var executed []Step
	// The second batch is only for a candidate that the first shows to be promising.
	for sampled := batchSize; sampled <= rateSample; sampled += batchSize {
		trials := s.underFreshNoise(candidate, batchSize)
		for i, outcome := range s.run(trials) {
			if outcome.Fails {
				failed, best, executed = failed+1, trials[i], outcome.Executed
			}
		}
		if float64(failed) < (s.rate+margin)*float64(sampled) {
			return
		}
	}
	s.best, s.executed = best, executed
	s.rate, s.rated = float64(failed)/rateSample, digestOf(candidate)
}

func (s *search[T]) underFreshNoise(script []T, n int) []TrialOf[T] {
	trials := make([]TrialOf[T], n)
	for i := range trials {
		trials[i] = TrialOf[T]{Script: script, Noise: s.freshNoise()}
	}
	return trials
}

// sample runs the best script under fresh noise.
func (s *search[T]) sample(n int) (failed, sampled int) {
	outcomes := s.run(s.underFreshNoise(s.best.Script, n))
	for _, outcome := range outcomes {
		if outcome.Fails {
			failed++
		}
	}
	return failed, len(outcomes)
}

// estimateRate brings the rate up to date with the best script.
func (s *search[T]) estimateRate() {
	if s.rated == digestOf(s.best.Script) {
		return
	}
	// The script has failed once already, which keeps the estimate above zero.
	if failed, sampled := s.sample(rateSample); sampled > 0 {
		s.rate, s.rated = float64(failed+1)/float64(sampled+1), digestOf(s.best.Script)
	}
}

// thoroughTries is enough to see, 49 times in 50, a candidate that fails half as often as the best script.
func (s *search[T]) thoroughTries() int {
	return s.within(min(max(minTries, int(math.Ceil(math.Log(0.02)/math.Log(1-s.rate/2)))), maxTries))
}

// within lowers the tries for each step, where runs cost so much that one pass would leave no work for the others.
func (s *search[T]) within(tries int) int {
	if !s.boundByWork() {
		return tries
	}
	return min(tries, max(2, s.affordable()/(4*max(1, len(s.best.Script)))))
}

// quickTries is the old noise, and fair odds under fresh noise.
// A failure that has never been seen to depend on noise gets the old noise alone.
func (s *search[T]) quickTries() int {
	if s.fixedNoise || s.rate == 1 {
		return 1
	}
	return min(1+int(math.Ceil(1/s.rate)), minTries)
}

// firstTries is for a script that is still long, whose rate says little of its parts'.
func (s passes) firstTries() int {
	if allDraws(s.best.Script) {
		return 2
	}
	return s.within(minTries)
}
