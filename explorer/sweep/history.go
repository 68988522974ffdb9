package sweep

import (
	"math"

	"github.com/seedsweep/seedsweep/corpus"
)

// A history is how often each failure in a corpus occurred in the last sweep that had it, by id.
type history map[string]corpus.Rate

func historyOf(store corpus.Store) (history, []error) {
	records, damaged := store.List()
	h := history{}
	for _, r := range records {
		h[r.ID] = corpus.Rate{Failed: r.Count, Runs: r.Runs}
	}
	return h, damaged
}

// mark says of each of a test's failures whether the corpus had it.
func (h history) mark(t *Test, allowKnown bool) {
	for _, f := range t.Failures {
		before, had := h[f.ID]
		f.New, f.Before, f.Runs = !had, before, t.Runs
		// A kept reproducer that fails again is a regression, however well known.
		f.Allowed = had && allowKnown && f.Kept == ""
	}
}

// Jumped tells whether the failure is over twice as frequent as before, by more than chance would explain.
func (f *Failure) Jumped() bool {
	if f.Before.Runs == 0 {
		return false
	}
	failed := float64(f.Before.Failed)
	most := 2 * (failed + 1 + math.Sqrt(failed)) / float64(f.Before.Runs) * float64(f.Runs)
	return float64(f.Count) > most+2*math.Sqrt(most)
}
