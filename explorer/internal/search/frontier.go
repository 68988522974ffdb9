// Package search decides where a guided search goes next. It knows no process: it is told what runs did,
// and answers with recipes. Its answers depend only on what it was told, and in what order.
package search

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

const (
	// MaxStates bounds a frontier. Discoveries past it are counted in Dropped.
	MaxStates = 20_000
	// maxSigns bounds it too. Signs that keep coming for so long say nothing.
	maxSigns = 100_000
	// maxWays is how many recipes a state keeps: two runs in one state may have very different futures.
	maxWays = 3
	// maxSegments keeps a recipe short enough to paste.
	maxSegments = 200
)

// A Frontier is the states that runs have discovered.
type Frontier struct {
	corpus.Frontier
	// Dropped counts the discoveries that found the frontier full.
	Dropped int

	forgoesCoverage bool
	byGoal          map[string]*corpus.State
	features, signs map[uint64]bool
	// Depth means something else for the states of each source, so they are ranked apart. Fresh seeds have none.
	families [corpus.Sources]family
}

// A family is the states of one source.
type family struct {
	states  []*corpus.State
	deepest int
}

func sourceOf(s *corpus.State) corpus.Source {
	if s.Goal != "" {
		return corpus.Goals
	}
	return corpus.Coverage
}

func (f *Frontier) enter(s *corpus.State) {
	if s.Goal != "" {
		f.byGoal[s.Goal] = s
	}
	kind := &f.families[sourceOf(s)]
	kind.states = append(kind.states, s)
	kind.deepest = max(kind.deepest, s.Depth)
}

// Resume returns a frontier that goes on from a stored one, which may be empty.
func Resume(stored corpus.Frontier) *Frontier {
	f := &Frontier{Frontier: stored, byGoal: map[string]*corpus.State{}, features: map[uint64]bool{}, signs: map[uint64]bool{}}
	for _, feature := range f.Features {
		f.features[feature] = true
	}
	for _, sign := range f.Signs {
		f.signs[sign] = true
	}
	for _, s := range f.States {
		f.enter(s)
	}
	return f
}

// ForgoCoverage is for a search that has no binary with counters. No try will need one.
func (f *Frontier) ForgoCoverage() {
	f.forgoesCoverage = true
	f.Leads = slices.DeleteFunc(f.Leads, func(lead corpus.Lead) bool { return lead.Source == corpus.Coverage })
}

// A Try is a run to be made. One with only a Recipe is a seed's.
type Try struct {
	Recipe model.Recipe

	// chosen is set if it counts toward the yield of its source. A sweep's seeds and leads do not.
	source corpus.Source
	chosen bool
	from   *corpus.State
	// waited is how many tries its state has had, if that is one of the deepest.
	waited int
	// probe is the count of draws at which it branches, if that is before the state is sure to be reached.
	probe uint64
}

// NeedsCoverage tells whether the run must be of a binary that counts edges. The tries of a round all agree.
func (t Try) NeedsCoverage() bool { return t.source == corpus.Coverage }

// Request returns a request for the try's run, and for what Observe needs of it.
func (t Try) Request(base wire.Request) wire.Request {
	base.Noise, base.Signs = t.Recipe, t.chosen || t.Recipe.Harsh()
	base.Coverage = base.Coverage || t.NeedsCoverage()
	return base
}

// Observe takes in what a try did. A run that failed discovers nothing: branches of it would only fail again.
func (f *Frontier) Observe(t Try, r wire.Result) {
	if t.probe > 0 {
		f.narrow(t, r)
	}
	var news [corpus.Sources]bool
	progress := false
	if len(r.Failures) == 0 && !r.Skipped {
		news[corpus.FreshSeeds] = f.takeSigns(r.Signs)
		news[corpus.Goals], progress = f.takeGoals(t.Recipe, r.Goals)
		if t.NeedsCoverage() {
			feature, isNew := f.cover(r.Edges)
			news[corpus.Coverage] = isNew && !news[corpus.Goals] // a goal says better where the news was
			if news[corpus.Coverage] {
				f.addFeature(t, feature, r.Draws)
			}
		}
	}
	if t.chosen {
		y := &f.Yields[t.source]
		y.Runs++
		y.Barren++
		if news[t.source] || progress {
			y.Discoveries++
			y.Waited += t.waited
			y.Barren, f.Leader = 0, t.source
		}
	}
	if progress {
		f.Yields[corpus.Goals].Barren = 0
		// Where most fresh seeds get somewhere new, there is no need to help them yet.
		if fresh := f.Yields[corpus.FreshSeeds]; t.source != corpus.FreshSeeds || 2*fresh.Discoveries <= fresh.Runs+1 {
			f.Leader = corpus.Goals
		}
	}
}

// takeSigns tells whether any is new.
func (f *Frontier) takeSigns(signs []uint64) (isNew bool) {
	for _, sign := range signs {
		if !f.signs[sign] && len(f.Signs) < maxSigns {
			f.signs[sign], isNew = true, true
			f.Signs = append(f.Signs, sign)
		}
	}
	return isNew
}

// takeGoals tells whether any is a discovery, and whether one of those is of the kinds that say that the run is
// getting somewhere. The others only name a case.
func (f *Frontier) takeGoals(recipe model.Recipe, goals []wire.Goal) (discovered, progress bool) {
	var shared uint64 // the draws that it has in common with the run that it branched from
	for _, segment := range recipe {
		shared += segment.Count
	}
	if shared == 0 {
		f.Unbranched++
	}
	depth := 0
	for _, goal := range goals {
		if !goal.Hit {
			continue
		}
		s, isNew := f.reach(goal, recipe, depth+1)
		if goal.Draws > shared || shared == 0 {
			s.Visits++
		}
		if shared == 0 && goal.Value == s.Best {
			s.Unaided++
		}
		depth, discovered = max(depth, s.Depth), discovered || isNew
		progress = progress || isNew && (goal.Kind == wire.Mark || goal.Kind == wire.Maximize)
	}
	return discovered, progress
}

func (f *Frontier) addFeature(t Try, feature, draws uint64) {
	depth := 1
	if t.from != nil {
		depth += t.from.Depth
	}
	f.add(&corpus.State{Feature: feature, Depth: depth, Ways: []corpus.Way{{Recipe: t.Recipe, Draws: draws}}})
}

func (f *Frontier) add(s *corpus.State) {
	if len(f.States) == MaxStates {
		f.Dropped++
		return
	}
	f.States = append(f.States, s)
	f.enter(s)
}

// reach notes that a run met a goal, and tells whether that was a discovery.
func (f *Frontier) reach(goal wire.Goal, recipe model.Recipe, depth int) (*corpus.State, bool) {
	key := goal.Key()
	way := corpus.Way{Recipe: recipe, Draws: goal.Draws}
	s := f.byGoal[key]
	switch {
	case s == nil:
		s = &corpus.State{Goal: key, Best: goal.Value, Depth: depth, Ways: []corpus.Way{way}}
		f.add(s)
		return s, f.byGoal[key] != nil
	case goal.Value > s.Best:
		if s.Tries > 0 { // the failure may need something else at this height, rather than more height
			lower := *s
			lower.Goal += " " + strconv.FormatInt(s.Best, 10)
			f.add(&lower)
		}
		*s = corpus.State{Goal: key, Best: goal.Value, Depth: max(depth, s.Depth+1), Ways: []corpus.Way{way}}
		goals := &f.families[corpus.Goals]
		goals.deepest = max(goals.deepest, s.Depth)
		return s, true
	case goal.Value == s.Best:
		offer(s, way)
	}
	return s, false
}

// offer keeps the ways that get to a state soonest, since they have the most of their run left.
func offer(s *corpus.State, way corpus.Way) {
	if len(s.Ways) == maxWays && way.Draws >= s.Ways[maxWays-1].Draws {
		return
	}
	if slices.ContainsFunc(s.Ways, func(old corpus.Way) bool { return samePath(old, way) }) {
		return
	}
	s.Ways = append(s.Ways, way)
	slices.SortStableFunc(s.Ways, func(a, b corpus.Way) int { return cmp.Compare(a.Draws, b.Draws) })
	s.Ways = s.Ways[:min(len(s.Ways), maxWays)]
}

// samePath tells whether two ways are one run up to their state.
func samePath(a, b corpus.Way) bool {
	return a.Draws == b.Draws && (a.Draws == 0 || slices.Equal(a.Recipe.Until(a.Draws), b.Recipe.Until(b.Draws)))
}

// featureOf is an edge of the code with how often it was taken: exactly up to 8 times, then by doublings.
func featureOf(edge wire.Counter) uint64 {
	count := uint64(edge.Value)
	if count > 8 {
		count = 6 + uint64(bits.Len64(count-1))
	}
	var program uint64
	if edge.Program != wire.TestBinary {
		program = draw.Key(0, edge.Program) << 36
	}
	return program | uint64(edge.Index)<<4 | count
}

// cover takes in a run's features, and returns one of the new ones to stand for them all.
func (f *Frontier) cover(edges []wire.Counter) (feature uint64, isNew bool) {
	before := len(f.Features)
	for _, edge := range edges {
		if feature := featureOf(edge); !f.features[feature] {
			f.features[feature] = true
			f.Features = append(f.Features, feature)
		}
	}
	if fresh := f.Features[before:]; len(fresh) > 0 {
		return fresh[f.Tries%uint64(len(fresh))], true
	}
	return 0, false
}

// narrow learns from a probe which draw decided a feature. The counters are read only at the end of a run,
// and the deciding draw may come long before the code that it leads to.
func (f *Frontier) narrow(t Try, r wire.Result) {
	s, way := t.from, &t.from.Ways[0]
	if slices.ContainsFunc(r.Edges, func(edge wire.Counter) bool { return featureOf(edge) == s.Feature }) {
		way.Draws = min(way.Draws, t.probe)
	} else if t.probe < way.Draws {
		s.Lost = max(s.Lost, t.probe)
	}
}
