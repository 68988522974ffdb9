package sweep

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/triage"
)

// checkpointEvery is about the most work that a killed sweep of seeds loses.
const checkpointEvery = time.Second

// A checkpoint is an unfinished sweep. Since results are taken in strictly in order, it is the tests that
// are done and a tally of the first runs of the next.
type checkpoint struct {
	// Recorded is what the corpus held when the sweep first began.
	Recorded triage.History
	Finished []*result.Test
	Current  *savedJob
	// Programs has an entry for each target so far. Programs are known only once runs ask for them, so they
	// cannot be in the file's name. One that only a later run needs does no harm here.
	Programs []corpus.Programs
	// Spent is the time so far, and TestBegan what it was when the last test was done.
	Spent, TestBegan time.Duration
	Executed         map[string]bool
}

// A savedJob is a job between two runs.
type savedJob struct {
	Test     *result.Test
	Counts   counts
	Triage   triage.State
	Frontier corpus.Frontier
	Dropped  int
	Counters map[string]map[uint32]uint32
}

// A checkpointFile is where a sweep's checkpoint is kept.
type checkpointFile struct {
	store   *corpus.Store
	name    string
	savedAt time.Time
	// took is how long the last write did.
	took time.Duration
	// exists tells that the file may be there, madeStore that the store was not, and failed that a write has failed.
	exists, madeStore, failed bool
}

// due keeps the writing of a large frontier to a small part of the time.
func (f *checkpointFile) due() bool { return time.Since(f.savedAt) > max(checkpointEvery, 20*f.took) }

func (f *checkpointFile) read() (c checkpoint, err error) {
	_, err = os.Stat(f.store.Dir)
	f.madeStore = err != nil
	f.exists, err = corpus.ReadSweep(f.store.SweepPath(f.name), &c)
	return c, err
}

// write returns only the first error that it meets.
func (f *checkpointFile) write(c checkpoint) error {
	f.savedAt = time.Now()
	f.exists = true
	err := corpus.WriteSweep(f.store.SweepPath(f.name), c)
	f.took = time.Since(f.savedAt)
	if f.failed {
		return nil
	}
	f.failed = err != nil
	return err
}

// remove leaves no trace of a sweep that has nothing to save. Only empty folders can be removed.
func (f *checkpointFile) remove() {
	if f.exists {
		f.store.RemoveSweep(f.name)
	}
	if f.exists && f.madeStore {
		_ = os.Remove(f.store.Dir)
	}
}

// identity names what is swept and how. Sweeps with one identity give one answer.
func identity(targets []plan.Target, o Options) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%v %q %v %v %v %v %v %v %v", o.Seeds, o.Inputs, o.Guided, o.Verify, o.FailFast, o.NoShrink, o.For, o.AllowRecorded, o.Profile != nil)
	for _, t := range targets {
		fmt.Fprintf(hash, "\n%q %q %s %v", t.Binary.Package.Path, t.Test, t.Binary.Build.Binary, t.Settings)
		for _, k := range t.Kept {
			fmt.Fprint(hash, k.Format())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// resume takes up the sweep's checkpoint, if there is one.
func (s *sweeper) resume(ctx context.Context, targets []plan.Target) {
	if s.Store == nil {
		return
	}
	s.file.name = fmt.Sprintf("unfinished-%s-%d-of-%d", identity(targets, s.Options), s.Shard.Index, s.Shard.Of)
	saved, err := s.file.read()
	if err != nil {
		s.tell("starting afresh: " + err.Error())
	}
	pkg, changed := saved.changedProgram(ctx, targets)
	if ctx.Err() != nil {
		return
	}
	if changed {
		s.tell(fmt.Sprintf("starting afresh: the program %q has changed since the unfinished sweep", pkg))
		s.file.remove()
		s.file.exists = false
	}
	if !s.file.exists {
		var damaged []error
		s.Recorded, damaged = triage.HistoryOf(*s.Store)
		if len(damaged) > 0 {
			s.tell(errors.Join(damaged...).Error())
		}
		return
	}
	s.checkpoint = saved
	s.began = s.began.Add(-s.Spent)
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

// changedProgram returns a program that is no longer what the checkpoint's runs had, if there is one.
func (c checkpoint) changedProgram(ctx context.Context, targets []plan.Target) (pkg string, ok bool) {
	for i, programs := range c.Programs {
		if changed := targets[i].Binary.ChangedPrograms(ctx, programs); len(changed) > 0 {
			return changed[0], true
		}
	}
	return "", false
}

// saveCheckpoint writes the sweep as it is between two runs of j, or between two tests if j is nil.
func (s *sweeper) saveCheckpoint(j *job) {
	if s.Store == nil {
		return
	}
	c := checkpoint{Recorded: s.Recorded, Finished: s.Finished, Spent: time.Since(s.began), TestBegan: s.TestBegan}
	for _, t := range s.targets[:min(len(s.Finished)+1, len(s.targets))] {
		c.Programs = append(c.Programs, t.Binary.HashesSoFar())
	}
	if j != nil {
		c.Current = j.saved()
	}
	if s.Profile != nil {
		c.Executed = s.Profile.executed
	}
	if err := s.file.write(c); err != nil {
		s.tell("this sweep cannot be resumed: " + err.Error())
	}
}

func (j *job) saved() *savedJob {
	saved := &savedJob{Test: j.test, Counts: j.counts, Triage: j.triage.State()}
	if j.frontier != nil {
		saved.Frontier = j.frontier.Frontier
		saved.Dropped = j.frontier.Dropped
	}
	if j.Profile != nil {
		saved.Counters = j.Profile.counters
	}
	return saved
}

// restore takes up all of a saved job but its test, which j has already.
func (j *job) restore(saved *savedJob) {
	j.begun = true
	j.counts = saved.Counts
	j.triage.Restore(saved.Triage)
	if j.Guided > 0 {
		j.resumeSearch(saved.Frontier)
		j.frontier.Dropped = saved.Dropped
	}
	if j.Profile != nil {
		j.Profile.counters = saved.Counters
	}
}

func (s *sweeper) tell(text string) {
	if s.Tell != nil {
		s.Tell(text)
	}
}

func orEmpty[K comparable, V any](m map[K]V) map[K]V {
	if m == nil {
		return map[K]V{}
	}
	return m
}
