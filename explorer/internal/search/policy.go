package search

import (
	"math"
	"math/bits"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// The policy is one rule, applied twice: try what has had the least, but give a head start to what has got furthest.
// It picks a source of runs, and then a state of that source.

const (
	// headStart is how many runs the source of the latest discovery may make in vain, before the others are asked.
	headStart = 32
	// Coverage begins as if it had made so many runs in vain. It needs a second build, and at first all of it is new.
	coverageHandicap = 256
	// patience is the head start of a deeper state, as a multiple of the tries that the deepest has needed to lead on.
	// Discoveries from other states count as none, so where depth says little, it earns little.
	patience = 3
	// A state is common if one fresh seed in commonShare gets there.
	commonShare = 4
	// One fresh seed in plainShare is plain, so that whatever harsh runs hide is still found.
	plainShare = 8
)

// A round has a try for every roundShare runs that have been barren, within these bounds. Branches that follow a
// discovery in its round are wasted, and rounds that are small leave workers idle.
// Fresh seeds are never wasted in that way, so their rounds may be larger.
const minRound, maxRound, maxFreshRound, roundShare = 2, 128, 512, 6

// Round returns the next tries, at most limit of them. They may run at once; Observe them in order.
func (f *Frontier) Round(limit int) []Try {
	if len(f.Leads) > 0 {
		return f.followLeads(min(limit, maxRound))
	}
	source := f.chooseSource()
	spare, most := f.Yields[source].Barren, maxRound
	if source == corpus.FreshSeeds { // which a discovery does not make stale
		spare, most = f.Yields[source].Runs, maxFreshRound
	}
	tries := make([]Try, min(limit, max(minRound, spare/roundShare, len(f.States)/maxRound), most))
	for i := range tries {
		f.Tries++
		if s := f.chooseState(source); s != nil {
			tries[i] = branch(s, f.seed(f.Tries))
			if s.Depth == f.families[source].deepest {
				tries[i].waited = s.Tries
			}
		} else {
			tries[i] = f.start(source)
		}
		tries[i].source, tries[i].chosen = source, true
	}
	return tries
}

// chooseSource weighs each source's barren runs by how many runs its discoveries have taken. So one that has yielded
// well is given long to do so again, and none is left out for good.
func (f *Frontier) chooseSource() (best corpus.Source) {
	cost := func(source corpus.Source) int {
		y := f.Yields[source]
		if source == corpus.Coverage && y.Runs == 0 {
			return coverageHandicap * coverageHandicap
		}
		if source == f.Leader {
			y.Barren -= headStart
		}
		return y.Barren * (y.Runs + 1) / (y.Discoveries + 1)
	}
	for source := range corpus.Sources {
		able := source != corpus.Goals || slices.ContainsFunc(f.families[source].states, f.isRare)
		able = able && (source != corpus.Coverage || !f.forgoesCoverage)
		if able && cost(source) < cost(best) {
			best = source
		}
	}
	return best
}

// isRare tells whether fresh seeds seldom get to a state, leaving out the one that may have discovered it. A branch from
// any other does little that a fresh seed would not, and has only the rest of a run to do it in.
func (f *Frontier) isRare(s *corpus.State) bool { return (s.Unaided-1)*commonShare < f.Unbranched }

// chooseState returns nil for a fresh seed. Runs that meet a goal anyway count as its tries.
// The deepest state may be in a dead end, so the head start grows only with each doubling of the distance from it.
func (f *Frontier) chooseState(source corpus.Source) (best *corpus.State) {
	kind, y := &f.families[source], f.Yields[source]
	lag := patience * (y.Waited + headStart) / (y.Discoveries + 1)
	least := math.MaxInt
	if source == corpus.Coverage { // a probe keeps at least the first draw
		least = f.CountedStarts + lag*bits.Len(uint(kind.deepest))
	}
	for _, s := range kind.states {
		cost := s.Tries + s.Visits + lag*bits.Len(uint(kind.deepest-s.Depth))
		if cost <= least && f.isRare(s) && len(s.Ways[0].Recipe) < maxSegments {
			best, least = s, cost
		}
	}
	return best
}

// seed returns one that is short enough to read, and far from those that people sweep.
func (f *Frontier) seed(n uint64) uint64 { return 1<<40 | draw.Mix(f.Salt, n)>>24 }

// start returns a fresh seed. They are consecutive from the start of a block, so that many share a boot.
func (f *Frontier) start(source corpus.Source) Try {
	if source == corpus.Coverage {
		f.CountedStarts++
	}
	first, _ := wire.BlockOf(f.seed(0))
	f.Starts++
	return Try{Recipe: model.Recipe{{Seed: first + uint64(f.Starts-1), Harsh: f.Starts%plainShare != 0}}}
}

func branch(s *corpus.State, seed uint64) Try {
	way := s.Ways[s.Tries%len(s.Ways)]
	s.Tries++
	if s.Goal != "" || s.Lost+1 >= way.Draws {
		return Try{Recipe: way.Recipe.Branch(way.Draws, seed), from: s}
	}
	probe := s.Lost + 1 + seed%(way.Draws-s.Lost-1)
	return Try{Recipe: way.Recipe.Branch(probe, seed), from: s, probe: probe}
}
