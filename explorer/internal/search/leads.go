package search

import (
	"cmp"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/internal/model"
)

// maxLeads bounds the runs that a search spends on an earlier build's recipes.
const maxLeads = 256

// Inherit returns what is left of a frontier when the code, the settings or the environment have changed. Nothing
// that it knew of runs can be trusted, but the recipes of its deepest states may well lead as far again. Its seeds
// go on from where they were.
func Inherit(old corpus.Frontier) corpus.Frontier {
	states := slices.Clone(old.States)
	slices.SortStableFunc(states, func(a, b *corpus.State) int {
		return cmp.Or(cmp.Compare(sourceOf(a), sourceOf(b)), cmp.Compare(b.Depth, a.Depth))
	})
	next := corpus.Frontier{Tries: old.Tries, Starts: old.Starts, Leads: slices.Clone(old.Leads)}
	for _, s := range states {
		recipe := s.Ways[0].Recipe
		known := slices.ContainsFunc(next.Leads, func(lead model.Recipe) bool { return slices.Equal(lead, recipe) })
		if !known && len(next.Leads) < maxLeads {
			next.Leads = append(next.Leads, recipe)
		}
	}
	return next
}

func (f *Frontier) followLeads(limit int) []Try {
	tries := make([]Try, min(limit, len(f.Leads)))
	for i := range tries {
		tries[i] = Try{Recipe: f.Leads[i]}
	}
	f.Leads = f.Leads[len(tries):]
	return tries
}
