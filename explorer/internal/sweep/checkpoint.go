package sweep

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/search"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// checkpointEvery is the most work that a killed sweep loses.
const checkpointEvery = time.Second

// A checkpoint is an unfinished sweep. Since results are taken in strictly in order, it is the tests that
// are done and a tally of the first seeds of the next.
type checkpoint struct {
	// Before is what the corpus held when the sweep first began.
	Before   history
	Finished []*Test
	Current  *savedJob
	// Spent is the time so far, and TestBegan what it was when the last test was done.
	Spent, TestBegan time.Duration
	Executed         map[string]bool
}

type savedJob struct {
	Test     *Test
	Failures []savedFailure
	// Aliases maps ids to positions in Test.Failures.
	Aliases                         map[string]int
	Met                             map[string]bool
	Known, StoredIDs                map[string]string
	Expect                          []string
	Hangs, Costly, RefusedAndFailed int
	Frontier                        corpus.Frontier
	Dropped                         int
	Counters                        map[uint32]uint32
}

type savedFailure struct {
	Examples            []wire.Request
	StallFree, HasSteps bool
}

// identity names what is swept and how. Sweeps with one identity give one answer.
func identity(targets []plan.Target, o Options) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%v %q %v %v %v %v %v %v %v", o.Seeds, o.Inputs, o.Guided, o.Verify, o.FailFast, o.NoShrink, o.For, o.AllowKnown, o.Profile != nil)
	for _, t := range targets {
		fmt.Fprintf(hash, "\n%q %q %s %v", t.Binary.Package.Path, t.Test, t.Binary.Build.Binary, t.Settings)
		for _, k := range t.Kept {
			fmt.Fprint(hash, k.Format())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// resume takes up the sweep's checkpoint, if there is one.
func (s *sweeper) resume(targets []plan.Target) {
	if s.Store == nil {
		return
	}
	s.name = fmt.Sprintf("unfinished-%s-%d-of-%d", identity(targets, s.Options), s.Shard.Index, s.Shard.Of)
	_, err := os.Stat(s.Store.Dir)
	s.madeStore = err != nil
	found, err := corpus.ReadSweep(s.Store.SweepPath(s.name), &s.checkpoint)
	if err != nil {
		s.tell("starting afresh: " + err.Error())
	}
	if !found {
		var damaged []error
		s.checkpoint = checkpoint{TestBegan: s.Planned}
		if s.Before, damaged = historyOf(*s.Store); len(damaged) > 0 {
			s.tell(errors.Join(damaged...).Error())
		}
		return
	}
	s.began, s.dirty = s.began.Add(-s.Spent), true
	for _, t := range s.Finished {
		s.count(t)
	}
	runs := s.runs
	if s.Current != nil {
		runs += s.Current.Test.Runs
	}
	if s.Profile != nil {
		s.Profile.executed = s.Executed
	}
	s.tell(fmt.Sprintf("resuming an unfinished sweep after %d runs", runs))
}

func (s *sweeper) tell(text string) {
	if s.Tell != nil {
		s.Tell(text)
	}
}

// saveCheckpoint writes the sweep as it is between two runs of j, or between two tests if j is nil.
func (s *sweeper) saveCheckpoint(j *job) {
	if s.name == "" {
		return
	}
	c := checkpoint{Before: s.Before, Finished: s.Finished, Spent: time.Since(s.began), TestBegan: s.TestBegan}
	if j != nil {
		c.Current = j.saved()
	}
	if s.Profile != nil {
		c.Executed = s.Profile.executed
	}
	s.savedAt, s.dirty = time.Now(), true
	if err := corpus.WriteSweep(s.Store.SweepPath(s.name), c); err != nil && !s.warned {
		s.warned = true
		s.tell("this sweep cannot be resumed: " + err.Error())
	}
}

// dropCheckpoint leaves no trace of a sweep that has nothing to save. Only empty folders can be removed.
func (s *sweeper) dropCheckpoint() {
	if s.dirty {
		s.Store.RemoveSweep(s.name)
	}
	if s.dirty && s.madeStore {
		_ = os.Remove(s.Store.Dir)
	}
}

func (j *job) saved() *savedJob {
	saved := &savedJob{
		Test: j.test, Aliases: map[string]int{}, Met: j.met, Known: j.known, StoredIDs: j.storedIDs, Expect: j.target.Expect,
		Hangs: j.hangs, Costly: j.costly, RefusedAndFailed: j.refusedAndFailed,
	}
	for i, f := range j.test.Failures {
		saved.Failures = append(saved.Failures, savedFailure{f.examples, f.stallFree, f.hasSteps})
		for id, same := range j.byID {
			if same == f {
				saved.Aliases[id] = i
			}
		}
	}
	if j.frontier != nil {
		saved.Frontier, saved.Dropped = j.frontier.Frontier, j.frontier.Dropped
	}
	if j.Profile != nil {
		saved.Counters = j.Profile.counters
	}
	return saved
}

func (j *job) restore(saved *savedJob) {
	j.begun, j.test, j.target.Expect = true, saved.Test, saved.Expect
	j.hangs, j.costly, j.refusedAndFailed = saved.Hangs, saved.Costly, saved.RefusedAndFailed
	j.met, j.known, j.test.Faults = orEmpty(saved.Met), orEmpty(saved.Known), orEmpty(j.test.Faults)
	j.storedIDs = orEmpty(saved.StoredIDs)
	for i, f := range saved.Failures {
		j.test.Failures[i].examples, j.test.Failures[i].stallFree, j.test.Failures[i].hasSteps = f.Examples, f.StallFree, f.HasSteps
	}
	for id, i := range saved.Aliases {
		j.byID[id] = j.test.Failures[i]
	}
	for _, g := range j.test.Goals {
		j.goals[goalKey{g.Kind, g.Name}] = g
	}
	if j.Guided > 0 {
		j.frontier = search.Resume(saved.Frontier)
		j.frontier.Dropped = saved.Dropped
	}
	if j.Profile != nil {
		j.Profile.counters = saved.Counters
	}
}

func orEmpty[K comparable, V any](m map[K]V) map[K]V {
	if m == nil {
		return map[K]V{}
	}
	return m
}
