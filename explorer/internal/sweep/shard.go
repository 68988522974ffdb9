package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

const maxShards = 100_000

// A Shard is one of some equal stretches of a sweep's seeds, counting from 1. The zero value is all of them.
type Shard struct{ Index, Of int }

// ParseShard reads "2/8".
func ParseShard(text string) (Shard, error) {
	index, of, _ := strings.Cut(text, "/")
	i, errIndex := strconv.Atoi(strings.TrimSpace(index))
	n, errOf := strconv.Atoi(strings.TrimSpace(of))
	if errIndex != nil || errOf != nil || i < 1 || i > n || n > maxShards {
		return Shard{}, fmt.Errorf("write 2/8 for the second of eight parts; they count from 1, up to %d", maxShards)
	}
	return Shard{i, n}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Of) }

// A Summary is all that a sweep's reports are made from.
type Summary struct {
	Tests []*Test
	// Declared holds the goals that the swept source declares.
	Declared []build.Goal
	// Errors holds those of packages that could not run.
	Errors      []string
	Interrupted bool

	// For merging: which part this is, of what sweep, and on which builds.
	Shard    Shard
	Identity string
	Seeds    string
	Builds   map[string]corpus.Build
}

// Summarize describes a sweep that Run has made.
func Summarize(targets []plan.Target, o Options, tests []*Test) Summary {
	s := Summary{Tests: tests, Shard: o.Shard, Identity: identity(targets, o), Seeds: o.Seeds.String(), Builds: map[string]corpus.Build{}}
	for i, target := range targets {
		s.Builds[target.Binary.Package.Path] = target.Binary.Build
		top, _, _ := strings.Cut(target.Test, "/")
		for _, g := range target.Binary.Package.Goals {
			if i < len(tests) && !target.KeptOnly && (g.Test == "" || g.Test == top) && !slices.Contains(s.Declared, g) {
				s.Declared = append(s.Declared, g)
			}
		}
	}
	return s
}

// ShardPath returns where a corpus keeps the summary of a shard.
func ShardPath(store corpus.Store, s Shard) string {
	return store.SweepPath(fmt.Sprintf("shard-%d-of-%d", s.Index, s.Of))
}

// A part is a shard's summary and the corpus that it came with.
type part struct {
	Summary
	store corpus.Store
}

// Merge joins the shards found in or below some folders into the sweep that they are parts of, and saves its
// failures. It refuses unless there is each shard of one sweep of one build.
func Merge(dirs []string, into corpus.Store, allowKnown bool) (Summary, error) {
	parts, err := findParts(dirs)
	if err == nil {
		err = checkParts(parts)
	}
	if err != nil {
		return Summary{}, err
	}
	before, _ := historyOf(into)
	whole := parts[0].Summary
	whole.Tests, whole.Shard = nil, Shard{}
	sources := map[*Failure]corpus.Store{}
	for _, p := range parts {
		whole.Errors = addAll(whole.Errors, p.Errors)
		for i, t := range p.Tests {
			for _, f := range t.Failures {
				sources[f] = p.store
			}
			if i == len(whole.Tests) {
				whole.Tests = append(whole.Tests, t)
			} else {
				whole.Tests[i].absorb(t)
			}
		}
	}
	for _, t := range whole.Tests {
		t.judge(true)
		for _, f := range t.Failures {
			if f.Saved {
				f.trace, f.traceErr = traceOf(f, sources[f])
			}
			taken := slices.ContainsFunc(t.Failures, func(other *Failure) bool { return other.ID == f.CoarseID })
			if p, ok := before[f.CoarseID]; ok && !taken && p.describes(f.Record.Failure) {
				f.rename(f.CoarseID)
			}
			// A shard that shares the corpus has put its own failures there, so only it can say what is new.
			if sameDir(sources[f].Dir, into.Dir) {
				if before[f.ID] = (past{Rate: f.Before}); f.New {
					delete(before, f.ID)
				}
			}
		}
		before.mark(t, allowKnown)
		for _, f := range t.Failures {
			if f.Saved {
				f.noteRate()
				err = errors.Join(err, f.save(&into, func(*corpus.Reproducer) bool { return false }))
			}
		}
	}
	if err != nil {
		whole.Errors = append(whole.Errors, err.Error())
	}
	return whole, nil
}

func sameDir(a, b string) bool {
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	return a == b
}

func traceOf(f *Failure, from corpus.Store) ([]model.Event, error) {
	trace, err := from.Trace(f.Record)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return trace, err
}

func (f *Failure) rename(id string) {
	f.ID = id
	for _, r := range f.reproducers() {
		r.ID = id
	}
}

func findParts(dirs []string) (parts []part, _ error) {
	for _, dir := range dirs {
		err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if isShard, _ := filepath.Match("shard-*-of-*"+corpus.SweepSuffix, filepath.Base(path)); err != nil || !isShard {
				return err
			}
			p := part{store: corpus.Store{Dir: filepath.Dir(filepath.Dir(path))}}
			_, err = corpus.ReadSweep(path, &p.Summary)
			if !slices.ContainsFunc(parts, func(q part) bool { return q.Shard == p.Shard && sameDir(q.store.Dir, p.store.Dir) }) {
				parts = append(parts, p)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(parts) == 0 {
		return nil, fmt.Errorf("there is no finished shard in %s; a sweep with --shard leaves one in its corpus", strings.Join(dirs, " "))
	}
	slices.SortStableFunc(parts, func(a, b part) int { return a.Shard.Index - b.Shard.Index })
	return parts, nil
}

func checkParts(parts []part) error {
	first := parts[0]
	name := func(p part) string { return fmt.Sprintf("shard %v in %s", p.Shard, p.store.Dir) }
	for i, p := range parts[1:] {
		for pkg, b := range p.Builds {
			if other, ok := first.Builds[pkg]; ok && other.Binary != b.Binary {
				return fmt.Errorf("%s and %s are of different builds of %s: commits %s and %s, with %s and %s",
					name(first), name(p), pkg, cmp.Or(other.Commit, "unknown"), cmp.Or(b.Commit, "unknown"), other.GoVersion, b.GoVersion)
			}
		}
		switch {
		case p.Identity != first.Identity || p.Shard.Of != first.Shard.Of:
			return fmt.Errorf("%s (seeds %s) and %s (seeds %s) are of different sweeps: their seeds, tests or flags differ", name(first), first.Seeds, name(p), p.Seeds)
		case p.Shard == parts[i].Shard:
			return fmt.Errorf("%s is also in %s", name(p), parts[i].store.Dir)
		}
	}
	for i := range first.Shard.Of {
		if i == len(parts) || parts[i].Shard.Index != i+1 {
			return fmt.Errorf("shard %v is missing or did not finish; %d of %d are here", Shard{i + 1, first.Shard.Of}, len(parts), first.Shard.Of)
		}
	}
	return nil
}

// absorb adds the sweep of the same test over the next seeds.
func (t *Test) absorb(next *Test) {
	for _, f := range next.Failures {
		if f.Count > 0 {
			f.FirstRun += t.Runs
		}
		switch i := slices.IndexFunc(t.Failures, func(old *Failure) bool { return old.ID == f.ID }); {
		case i < 0:
			t.Failures = append(t.Failures, f)
		case f.Count > 0 && (t.Failures[i].Count == 0 || t.Failures[i].Expected && !f.Expected):
			f.Count += t.Failures[i].Count
			t.Failures[i] = f
		default:
			t.Failures[i].Count += f.Count
			t.Failures[i].NeedsLag = t.Failures[i].NeedsLag && (f.NeedsLag || f.Count == 0)
		}
	}
	t.Runs, t.Failed, t.Skipped = t.Runs+next.Runs, t.Failed+next.Failed, t.Skipped+next.Skipped
	t.Guided, t.States, t.Digest = t.Guided+next.Guided, t.States+next.States, t.Digest+next.Digest
	t.Simulated.add(next.Simulated)
	t.Skip, t.Stopped = cmp.Or(t.Skip, next.Skip), cmp.Or(t.Stopped, next.Stopped)
	t.Refused, t.Notes, t.Errors = addNew(t.Refused, next.Refused), addNew(t.Notes, next.Notes), addAll(t.Errors, next.Errors)
	t.Missing = slices.DeleteFunc(t.Missing, func(text string) bool { return !slices.Contains(next.Missing, text) })
	t.Faults = orEmpty(t.Faults)
	for name, n := range next.Faults {
		t.Faults[name] += n
	}
	t.Doubts = addNew(t.Doubts, next.Doubts)
	for name, n := range next.Asked {
		t.addChances([]wire.Count{{Name: name, N: n}}, nil)
	}
	t.addChances(nil, slices.Collect(maps.Values(next.Checks)))
	for _, g := range next.Goals {
		i := slices.IndexFunc(t.Goals, func(old *Goal) bool { return old.Kind == g.Kind && old.Name == g.Name })
		if i < 0 {
			t.Goals = append(t.Goals, g)
			continue
		}
		if old := t.Goals[i]; g.Kind == wire.Maximize && g.Hits > 0 && (old.Hits == 0 || g.Best > old.Best) {
			old.Best = g.Best
		}
		t.Goals[i].Hits += g.Hits
	}
	if order := []Status{Skipped, Passed, Inconclusive, Unsupported, Failed}; slices.Index(order, next.Status) > slices.Index(order, t.Status) {
		t.Status = next.Status
	}
}
