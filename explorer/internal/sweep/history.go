package sweep

import (
	"math"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/internal/model"
)

// A history is the failures in a corpus, by id.
type history map[string]past

// A past is what a corpus says of a failure.
type past struct {
	// Rate is how often it occurred in the last sweep that had it.
	Rate     corpus.Rate
	Message  string
	Expected bool
	// Frames are those of its first stack.
	Frames []model.Frame
}

func historyOf(store corpus.Store) (history, []error) {
	records, damaged := store.List()
	h := history{}
	for _, r := range records {
		p := past{Rate: corpus.Rate{Failed: r.Count, Runs: r.Runs}, Message: r.Message, Expected: r.Expected}
		if len(r.Stacks) > 0 {
			p.Frames = r.Stacks[0].Frames
		}
		h[r.ID] = p
	}
	return h, damaged
}

// mark says of each of a test's failures whether the corpus had it.
func (h history) mark(t *Test, allowKnown bool) {
	for _, f := range t.Failures {
		before, had := h[f.ID]
		had = had && (f.Expected || !before.Expected) // the corpus had only the form that was expected
		f.New, f.Before, f.Runs = !had, before.Rate, t.Runs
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
