package sweep

import (
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/explorer/build"
	"github.com/seedsweep/seedsweep/explorer/plan"
)

// MissedGoals returns the goals that no run of any test reached: those that runs met with a false
// condition, and those that only the source shows. One inside a test that was not swept does not count.
func MissedGoals(targets []plan.Target, tests []*Test) (missed []build.Goal) {
	settled := map[string]bool{}
	for _, t := range tests {
		for _, g := range t.Goals {
			settled[g.Name] = settled[g.Name] || g.Hits > 0
		}
	}
	miss := func(g build.Goal) {
		if !settled[g.Name] {
			missed, settled[g.Name] = append(missed, g), true
		}
	}
	for _, target := range targets {
		top, _, _ := strings.Cut(target.Test, "/")
		for _, g := range target.Binary.Package.Goals {
			if g.Test == "" || g.Test == top {
				miss(g)
			}
		}
	}
	for _, t := range tests {
		for _, g := range t.Goals {
			miss(build.Goal{Name: g.Name})
		}
	}
	slices.SortFunc(missed, func(a, b build.Goal) int { return strings.Compare(a.Name, b.Name) })
	return missed
}
