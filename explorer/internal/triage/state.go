package triage

import (
	"maps"
	"slices"
)

// A State is a Triage between two runs, as a checkpoint holds it beside the test.
type State struct {
	// Evidence has an entry for each of the test's failures, and Positions maps ids to those.
	Evidence            []Evidence
	Positions           map[string]int
	Expects             []string
	Met                 map[string]bool
	Accepted, StoredIDs map[string]string
}

// State returns what Restore needs. It is valid until the next run is examined.
func (t *Triage) State() State {
	s := State{Positions: map[string]int{}, Expects: t.expects, Met: t.met, Accepted: t.accepted, StoredIDs: t.storedIDs}
	for _, f := range t.findings {
		s.Evidence = append(s.Evidence, f.Evidence)
	}
	for id, f := range t.byID {
		s.Positions[id] = slices.Index(t.findings, f)
	}
	return s
}

// Restore takes up a state. The triage must be new, and have been given the test that was saved with the state.
func (t *Triage) Restore(s State) {
	for i, f := range t.test.Failures {
		t.findings = append(t.findings, &finding{Finding: f, Evidence: s.Evidence[i]})
	}
	for id, i := range s.Positions {
		t.byID[id] = t.findings[i]
	}
	t.expects = s.Expects
	maps.Copy(t.met, s.Met)
	maps.Copy(t.accepted, s.Accepted)
	maps.Copy(t.storedIDs, s.StoredIDs)
}
