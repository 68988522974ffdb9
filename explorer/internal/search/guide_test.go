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
	// warren has 400 states, in many short dead ends.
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
			m := &puzzle{marked: map[[3]int]bool{}}
			m.source.Follow(try.Recipe)
			m.Stream = m.source.Stream(0)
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
