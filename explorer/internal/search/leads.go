package search

import (
	"cmp"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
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
		lead := corpus.Lead{Recipe: s.Ways[0].Recipe, Source: sourceOf(s)}
		same := func(other corpus.Lead) bool { return slices.Equal(other.Recipe, lead.Recipe) }
		if len(next.Leads) < maxLeads && !slices.ContainsFunc(next.Leads, same) {
			next.Leads = append(next.Leads, lead)
		}
	}
	return next
}

// followLeads returns a round of the first leads, which are all of one source.
func (f *Frontier) followLeads(limit int) (tries []Try) {
	source := f.Leads[0].Source
	for len(tries) < limit && len(f.Leads) > 0 && f.Leads[0].Source == source {
		tries = append(tries, Try{Recipe: f.Leads[0].Recipe, source: source})
		f.Leads = f.Leads[1:]
	}
	return tries
}
