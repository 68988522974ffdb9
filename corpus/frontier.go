package corpus

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/seedsweep/seedsweep/internal/model"
)

// A Frontier is where the guided search of a test has got to. Its states hold for one build. Another
// can only try their recipes again.
type Frontier struct {
	// Of names the build, settings and environment.
	Of string
	// Programs are those that its runs needed. It holds only while they are unchanged.
	Programs Programs
	States   []*State
	// Features is all the coverage that runs have had.
	Features []uint64
	// Signs is all that runs have shown under their faults.
	Signs []uint64
	// Leads have yet to be run on this build.
	Leads []Lead
	// Yields has an entry for each source, and Leader is the source that the latest discovery favours.
	Yields [Sources]Yield
	Leader Source
	// Tries counts the runs so far, and with Salt gives each its seed. Starts of them were fresh seeds,
	// and CountedStarts of those counted coverage.
	Tries, Salt           uint64
	Starts, CountedStarts int
	// Unbranched counts the passing runs that were no branches, with the sweep's own seeds.
	Unbranched int
}

// A Source is where some of a search's runs come from.
type Source uint8

// The sources: fresh seeds, and branches from the states of two kinds.
const (
	FreshSeeds Source = iota
	Goals
	Coverage
	// Sources counts them.
	Sources
)

// A Yield counts the runs of a source, those that discovered something, and those since the last that did.
type Yield struct {
	Runs, Discoveries, Barren int
	// Waited sums the tries that the deepest state had had, each time that it led to a discovery.
	Waited int
}

// A Lead is a recipe that reached a state of a source in an earlier build.
type Lead struct {
	Recipe model.Recipe
	Source Source
}

// A State is a discovery: of a goal, or if Goal is empty, of a feature of coverage.
type State struct {
	Goal string
	Best int64
	// A branch before Lost draws is known to lose the feature.
	Feature, Lost uint64
	// Depth is how many discoveries lead to it, and Tries how many runs have branched from it.
	Depth, Tries int
	// Visits counts the runs that have met the goal with draws of their own. Unaided of them were no branches, and got as high as Best.
	Visits, Unaided int
	Ways            []Way
}

// A Way is a run that has reached a state after some draws.
type Way struct {
	Recipe model.Recipe
	Draws  uint64
}

func (s Store) frontierPath(pkg, test string) string {
	return filepath.Join(s.Dir, "frontiers", FileName(pkg), FileName(test)+".json")
}

// SaveFrontier replaces a test's frontier.
func (s Store) SaveFrontier(pkg, test string, f Frontier) error {
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return WriteFile(s.frontierPath(pkg, test), data)
}

// Frontier returns a test's frontier, of whatever build. It is empty if there is none, and with an error.
func (s Store) Frontier(pkg, test string) (Frontier, error) {
	path := s.frontierPath(pkg, test)
	data, err := readFile(path, maxRecordSize)
	if errors.Is(err, fs.ErrNotExist) {
		return Frontier{}, nil
	}
	if err != nil {
		return Frontier{}, err
	}
	var f Frontier
	if err = json.Unmarshal(data, &f); err == nil {
		err = f.check()
	}
	if err != nil {
		return Frontier{}, inFile(path, fmt.Errorf("damaged: %w", err))
	}
	return f, nil
}

func (f *Frontier) check() error {
	switch {
	case slices.ContainsFunc(f.States, unreachable):
		return errors.New("a state has no recipe")
	case slices.ContainsFunc(f.Leads, func(lead Lead) bool { return len(lead.Recipe) == 0 }):
		return errors.New("a lead has no recipe")
	case slices.ContainsFunc(f.Yields[:], func(y Yield) bool { return min(y.Runs, y.Discoveries, y.Barren, y.Waited) < 0 }):
		return errors.New("a count is negative")
	}
	return nil
}

func unreachable(s *State) bool {
	return s == nil || s.Tries < 0 || len(s.Ways) == 0 || slices.ContainsFunc(s.Ways, func(w Way) bool { return len(w.Recipe) == 0 })
}
