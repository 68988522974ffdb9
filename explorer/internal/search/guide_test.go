package search

import (
	"slices"
	"testing"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A puzzle is one run of a problem, without a process.
type puzzle struct {
	draw.Stream
	source draw.Source
	wire.Result
	marked map[[3]int]bool
}

func newPuzzle(recipe model.Recipe) *puzzle {
	m := &puzzle{marked: map[[3]int]bool{}}
	m.source.Follow(recipe)
	m.Stream = m.source.Stream(0)
	return m
}

func (m *puzzle) mark(keys [3]int) {
	if !m.marked[keys] {
		m.marked[keys] = true
		m.Goals = append(m.Goals, wire.Goal{Kind: wire.Mark, Value: int64(keys[0]<<32 | keys[1]<<16 | keys[2]), Hit: true, Draws: m.source.Count()})
	}
}

func ladder(m *puzzle) bool {
	for floor := range 8 {
		m.mark([3]int{floor})
		if !m.OneIn(6) {
			return false
		}
	}
	return true
}

// maze has marks that know which locks are open or not, and tries one lock at a time or all that it may.
func maze(knowing, oneAtATime bool) func(*puzzle) bool {
	return func(m *puzzle) bool {
		open := 0
		try := func(lock int) {
			needs := [4]int{2: 3, 3: 4}[lock]
			if !knowing { // a chain, so that a mark still tells
				needs = 1 << lock >> 1
			}
			if open&needs != needs || open>>lock&1 == 1 {
				return
			}
			for gate := range 5 {
				keys := [3]int{lock, gate}
				if knowing {
					keys[2] = open
				}
				m.mark(keys)
				if !m.OneIn(20) {
					return
				}
			}
			open |= 1 << lock
		}
		for range 500 {
			if oneAtATime {
				try(m.Below(4))
				continue
			}
			for lock := range 4 {
				try(lock)
			}
		}
		return open == 15
	}
}

// magic has no marks, and draws all its input first.
func magic(m *puzzle) bool {
	var input [8]int
	for i := range input {
		input[i] = m.Below(256)
	}
	for i, b := range input {
		m.Edges = append(m.Edges, wire.Counter{Index: uint32(i), Value: 1})
		if b != 7 {
			return false
		}
	}
	return true
}

// streak needs a rare thing in each of five rounds, and most of its marks lead nowhere.
func streak(m *puzzle) bool {
	count := 0
	for round := range 5 {
		if m.OneIn(25) {
			count++
		}
		m.mark([3]int{round, count})
	}
	return count == 5
}

// wide fails for one seed in 200, by its first draw, and has many marks that mean nothing.
func wide(m *puzzle) bool {
	doomed := m.OneIn(200)
	for i := range 30 {
		m.mark([3]int{i, m.Below(10)})
	}
	return doomed
}

// A cave is a row of rooms, each with passages that lead nowhere. All their steps are marked.
type cave struct {
	rooms, passages, length int
	// A run goes on to the next room once in onward times, or else into a passage once in aside, and along that once in along.
	onward, aside, along int
}

var (
	// warren has 400 states, most of them in short dead ends.
	warren = cave{rooms: 40, passages: 3, length: 3, onward: 8, aside: 2, along: 3}
	// decoys has 312, in dead ends that are easier than the way on, and go deeper than it does.
	decoys = cave{rooms: 12, passages: 1, length: 25, onward: 20, aside: 4, along: 2}
)

func (c cave) walk(m *puzzle) bool {
	for room := range c.rooms {
		m.mark([3]int{room})
		if m.OneIn(c.onward) {
			continue
		}
		passage := 1 + m.Below(c.passages)
		for step, goesOn := 0, m.OneIn(c.aside); goesOn && step < c.length; step, goesOn = step+1, m.OneIn(c.along) {
			m.mark([3]int{room, passage, step})
		}
		return false
	}
	return true
}

func runsToFail(f *Frontier, problem func(*puzzle) bool, limit int) (runs int) {
	for runs < limit {
		for _, try := range f.Round(limit - runs) {
			m := newPuzzle(try.Recipe)
			runs++
			if problem(m) {
				return runs
			}
			m.Draws = m.source.Count()
			f.Observe(try, m.Result)
		}
	}
	return runs
}

func TestSearchReachesDeepFailures(t *testing.T) {
	for _, c := range []struct {
		name    string
		problem func(*puzzle) bool
		most    int
	}{
		{"ladder", ladder, 58}, {"maze", maze(false, false), 350}, {"knowing maze", maze(true, false), 350},
		{"slow maze", maze(false, true), 400}, {"slow knowing maze", maze(true, true), 400},
		{"magic", magic, 5000}, {"streak", streak, 3000}, {"wide", wide, 500},
	} {
		var all []int
		for salt := range uint64(51) {
			all = append(all, runsToFail(Resume(corpus.Frontier{Salt: salt}), c.problem, 2*c.most))
		}
		slices.Sort(all)
		t.Log(c.name, all[25])
		if all[25] > c.most {
			t.Errorf("%s: the median is %d runs, want at most %d", c.name, all[25], c.most)
		}
	}
}

// leastTried is the runs that it takes to always branch from the state that has had the fewest branches.
func leastTried(seed uint64, problem func(*puzzle) bool) (runs int) {
	var states []*corpus.State
	known := map[int64]bool{}
	for recipe := (model.Recipe{{Seed: seed}}); ; {
		runs++
		m := newPuzzle(recipe)
		if problem(m) {
			return runs
		}
		for _, goal := range m.Goals {
			if !known[goal.Value] {
				known[goal.Value] = true
				states = append(states, &corpus.State{Ways: []corpus.Way{{Recipe: recipe, Draws: goal.Draws}}})
			}
		}
		s := slices.MinFunc(states, func(a, b *corpus.State) int { return a.Tries - b.Tries })
		s.Tries++
		recipe = s.Ways[0].Recipe.Branch(s.Ways[0].Draws, draw.Mix(seed, uint64(runs)))
	}
}

// medians returns those of the runs to the way out, over some starts.
func (c cave) medians(starts int) (guided, baseline int) {
	var ours, theirs []int
	for salt := range uint64(starts) {
		ours = append(ours, runsToFail(Resume(corpus.Frontier{Salt: salt}), c.walk, 100_000))
		theirs = append(theirs, leastTried(salt, c.walk))
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	return ours[starts/2], theirs[starts/2]
}

func TestDeadEndsCostNoMoreThanUnderLeastTried(t *testing.T) {
	small := cave{rooms: 5, passages: 1, length: 25, onward: 20, aside: 4, along: 2}
	if guided, baseline := small.medians(7); guided > baseline {
		t.Errorf("the median is %d runs, and %d for least-tried", guided, baseline)
	}
}

func BenchmarkCaves(b *testing.B) {
	for name, c := range map[string]cave{"warren": warren, "decoys": decoys} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				guided, baseline := c.medians(21)
				b.ReportMetric(float64(guided), "guided-runs")
				b.ReportMetric(float64(baseline), "least-tried-runs")
			}
		})
	}
}

func TestAnotherBuildStartsFromTheDeepestState(t *testing.T) {
	old := Resume(corpus.Frontier{})
	runsToFail(old, ladder, 1000)
	next := Resume(Inherit(old.Frontier))
	if len(next.States) > 0 || next.Starts != old.Starts {
		t.Fatalf("it kept %d states, and goes on from seed %d of %d", len(next.States), next.Starts, old.Starts)
	}
	runsToFail(next, ladder, 1)
	if len(next.States) != len(old.States) {
		t.Errorf("its first run met %d of the %d states", len(next.States), len(old.States))
	}
}

func TestFreshSeedsGoOnWhileTheyShowNewSigns(t *testing.T) {
	const signs = 2000
	f := Resume(corpus.Frontier{})
	var runs [corpus.Sources]int
	for n := uint64(0); runs[corpus.Coverage] == 0; {
		for _, try := range f.Round(maxRound) {
			n++
			runs[try.source]++
			if n < signs && (try.source != corpus.FreshSeeds || try.Recipe.Harsh() == (n%plainShare == 0)) {
				t.Fatalf("run %d is %+v", n, try)
			}
			goal := wire.Goal{Kind: wire.Sometimes, Hit: n%100 == 50, Draws: 5}
			f.Observe(try, wire.Result{Goals: []wire.Goal{goal}, Signs: []uint64{min(n, signs) / 10}})
		}
	}
	if runs[corpus.Goals] == 0 {
		t.Errorf("the sources had %v runs", runs)
	}
}

func TestNoRunBranchesFromAGoalThatSeedsOftenMeet(t *testing.T) {
	f := Resume(corpus.Frontier{})
	for n := 0; n < 200; {
		for _, try := range f.Round(maxRound) {
			n++
			if len(try.Recipe) > 1 {
				t.Fatalf("run %d is %+v", n, try)
			}
			f.Observe(try, wire.Result{Goals: []wire.Goal{{Kind: wire.Sometimes, Hit: n%3 != 0, Draws: 5}}})
		}
	}
}

func TestAHeightIsRareThoughEverySeedMeetsItsGoal(t *testing.T) {
	f := Resume(corpus.Frontier{})
	for _, height := range []int64{9, 1, 2, 1, 3} {
		f.Observe(Try{Recipe: model.Recipe{{}}}, wire.Result{Goals: []wire.Goal{{Kind: wire.Maximize, Hit: true, Value: height, Draws: 5}}})
	}
	if !f.isRare(f.States[0]) {
		t.Errorf("one seed in five got to %+v", f.States[0])
	}
}

func TestFullFrontierCountsWhatItDrops(t *testing.T) {
	var r wire.Result
	for i := range int64(MaxStates + 5) {
		r.Goals = append(r.Goals, wire.Goal{Kind: wire.Mark, Hit: true, Value: i})
	}
	f := Resume(corpus.Frontier{})
	f.Observe(Try{Recipe: model.Recipe{{}}}, r)
	if len(f.States) != MaxStates || f.Dropped != 5 {
		t.Errorf("kept %d and dropped %d", len(f.States), f.Dropped)
	}
}

func TestSomeFreshSeedsArePlainAndCoverageCanBeForgone(t *testing.T) {
	for _, forgoes := range []bool{false, true} {
		f := Resume(corpus.Frontier{Leads: []corpus.Lead{{Recipe: model.Recipe{{Harsh: true}}, Source: corpus.Coverage}}})
		if forgoes {
			f.ForgoCoverage()
		}
		var runs, plain, counting int
		for runs < 2000 {
			for _, try := range f.Round(100) {
				runs++
				if !try.Recipe.Harsh() {
					plain++
				}
				if try.NeedsCoverage() {
					counting++
				}
				f.Observe(try, wire.Result{})
			}
		}
		if (counting == 0) != forgoes || plain == 0 || plain > runs/4 {
			t.Errorf("forgoing is %v: of %d runs, %d were plain and %d counted edges", forgoes, runs, plain, counting)
		}
	}
}
