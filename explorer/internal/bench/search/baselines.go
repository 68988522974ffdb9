package main

import (
	"cmp"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/search"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// states is the goals that a baseline's runs have met.
type states struct {
	lastSeed uint64
	buckets  []*bucket
	byGoal   map[string]*bucket
}

type bucket struct {
	way    corpus.Way
	best   int64
	visits int
}

func newStates(salt uint64) states { return states{lastSeed: salt << 32, byGoal: map[string]*bucket{}} }

func (s *states) next() uint64 {
	s.lastSeed++
	return s.lastSeed
}

func (s *states) fresh() []search.Try { return []search.Try{{Recipe: model.Recipe{{Seed: s.next()}}}} }

// take returns the run's last discovery, or nil.
func (s *states) take(try search.Try, r wire.Result) (last *bucket) {
	for _, goal := range r.Goals {
		b := s.byGoal[goal.Key()]
		if !goal.Hit || b != nil && goal.Value <= b.best {
			continue
		}
		if b == nil {
			b = new(bucket)
			s.byGoal[goal.Key()] = b
			s.buckets = append(s.buckets, b)
		}
		*b, last = bucket{way: corpus.Way{Recipe: try.Recipe, Draws: goal.Draws}, best: goal.Value}, b
	}
	return last
}

// leastTried always branches from the goal that has had the fewest branches.
type leastTried struct{ states }

func (l *leastTried) Round(int) []search.Try {
	if len(l.buckets) == 0 {
		return l.fresh()
	}
	b := slices.MinFunc(l.buckets, func(a, b *bucket) int { return a.visits - b.visits })
	b.visits++
	return []search.Try{{Recipe: b.way.Recipe.Branch(b.way.Draws, l.next())}}
}

func (l *leastTried) Observe(try search.Try, r wire.Result) { l.take(try, r) }

// moonpool follows the policy that the documentation of Moonpool's explorer describes, for goals alone and
// from one root. A run that discovers something gets four children, from its last discovery, at the back
// of a queue. When the queue is empty, the state with the fewest visits, or of those the longest recipe,
// gets four.
type moonpool struct {
	states
	queue []search.Try
}

func (m *moonpool) expand(way corpus.Way) {
	for range 4 {
		m.queue = append(m.queue, search.Try{Recipe: way.Recipe.Branch(way.Draws, m.next())})
	}
}

func (m *moonpool) Round(limit int) []search.Try {
	if len(m.buckets) == 0 {
		return m.fresh()
	}
	if len(m.queue) == 0 {
		b := slices.MinFunc(m.buckets, func(a, b *bucket) int {
			return cmp.Or(a.visits-b.visits, len(b.way.Recipe)-len(a.way.Recipe))
		})
		b.visits++
		m.expand(b.way)
	}
	n := min(limit, len(m.queue))
	tries := m.queue[:n:n]
	m.queue = m.queue[n:]
	return tries
}

func (m *moonpool) Observe(try search.Try, r wire.Result) {
	if last := m.take(try, r); last != nil {
		m.expand(last.way)
	}
}
