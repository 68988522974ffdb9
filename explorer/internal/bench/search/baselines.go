package main

import (
	"cmp"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/search"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// seeds is a plain sweep.
type seeds struct{ last uint64 }

func (s *seeds) next() uint64 {
	s.last++
	return s.last
}

func (s *seeds) Round(limit int) []search.Try {
	tries := make([]search.Try, min(limit, 32))
	for i := range tries {
		tries[i].Recipe = model.Recipe{{Seed: s.next()}}
	}
	return tries
}

func (*seeds) Observe(search.Try, wire.Result) {}

// moonpool follows the policy that the documentation of Moonpool's explorer describes, for goals alone and
// from one root. A run that discovers something gets four children, from its last discovery, at the back
// of a queue. When the queue is empty, the state with the fewest visits, or of those the longest recipe,
// gets four.
type moonpool struct {
	seeds
	queue   []search.Try
	buckets []*bucket
	byGoal  map[string]*bucket
}

type bucket struct {
	way    corpus.Way
	best   int64
	visits int
}

func (m *moonpool) expand(way corpus.Way) {
	for range 4 {
		m.queue = append(m.queue, search.Try{Recipe: way.Recipe.Branch(way.Draws, m.next())})
	}
}

func (m *moonpool) Round(limit int) []search.Try {
	if len(m.buckets) == 0 {
		return m.seeds.Round(1)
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
	var last *bucket
	for _, goal := range r.Goals {
		b := m.byGoal[goal.Key()]
		if !goal.Hit || b != nil && goal.Value <= b.best {
			continue
		}
		if b == nil {
			b = new(bucket)
			m.byGoal[goal.Key()] = b
			m.buckets = append(m.buckets, b)
		}
		*b, last = bucket{way: corpus.Way{Recipe: try.Recipe, Draws: goal.Draws}, best: goal.Value}, b
	}
	if last != nil {
		m.expand(last.way)
	}
}
