package guide

import (
	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/sim/engine/draw"
	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

const (
	// A round has one try for every staleShare runs without a discovery, within these bounds. Tries that
	// follow a discovery in its round are wasted, and rounds that are small leave workers idle.
	minRound, maxRound = 2, 128
	staleShare         = 6
	// A state gets 1/2^depthBias of the tries of one that is a level deeper, down to maxLevels levels.
	depthBias, maxLevels = 3, 3
	// headStart is added to a state's tries, so that a shallow one is not tried just for being new.
	headStart = 2
	// Where states are many they mean little, so fresh seeds get half of the runs from this many on.
	manyStates = 128
)

// Round returns the next tries, at most limit of them. They may run at once; Observe them in order.
func (f *Frontier) Round(limit int) []Try {
	tries := make([]Try, min(limit, min(max(minRound, f.stale/staleShare, len(f.States)/manyStates), maxRound)))
	for i := range tries {
		f.Tries++
		// Short enough to read, and far from the seeds that people sweep.
		seed := 1<<40 | draw.Mix(f.Salt, f.Tries)>>24
		crowding := min(1, float64(len(f.States))/manyStates)
		f.owed += float64(crowding*crowding) / 2
		if s := f.choose(); s != nil && f.owed < 1 {
			tries[i] = branch(s, seed)
		} else {
			f.owed, tries[i] = max(0, f.owed-1), Try{Recipe: wire.Recipe{{Seed: seed}}}
		}
	}
	return tries
}

// choose returns the state that is least tried for its depth, or nil if that is the start of a run.
func (f *Frontier) choose() (best *corpus.State) {
	cost := func(tries, depth int) int {
		return (tries + headStart) << (depthBias * min(f.deepest-depth, maxLevels))
	}
	// The start counts as a state just below the deepest, since it leads everywhere.
	least := cost(f.Starts, f.deepest-1)
	for _, s := range f.States {
		if c := cost(s.Tries, s.Depth); c <= least && len(s.Ways[0].Recipe) < maxSegments {
			best, least = s, c
		}
	}
	if best == nil {
		f.Starts++
	}
	return best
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
