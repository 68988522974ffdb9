package sweep

import (
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/explorer/internal/build"
)

// MissedGoals returns the goals that no run of any test reached: those that runs met with a false
// condition, and those that only the source shows.
func (s Summary) MissedGoals() (missed []build.Goal) {
	goals, settled := slices.Clone(s.Declared), map[string]bool{}
	for _, t := range s.Tests {
		for _, g := range t.Goals {
			goals, settled[g.Name] = append(goals, build.Goal{Name: g.Name}), settled[g.Name] || g.Hits > 0
		}
	}
	for _, g := range goals {
		if !settled[g.Name] {
			missed, settled[g.Name] = append(missed, g), true
		}
	}
	slices.SortFunc(missed, func(a, b build.Goal) int { return strings.Compare(a.Name, b.Name) })
	return missed
}
