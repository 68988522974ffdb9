package story

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Filter picks lines. The zero Filter keeps all but Traffic and Schedule. Any keeps the failure.
type Filter struct {
	Traffic, Schedule bool
	// Nodes, if there are any, are those whose lines to keep.
	Nodes []string
	// An Until of zero is the end of the run.
	From, Until time.Duration
	Text        *regexp.Regexp
}

// Apply returns the lines that pass, and counts those that would if Traffic were set. Without Traffic, the syncs
// of a file that have only other syncs between them are one line.
func (f Filter) Apply(lines []Line) (kept []Line, folded int) {
	type file struct{ node, text string }
	synced := map[file]int{}
	for _, l := range lines {
		switch {
		case !f.matches(l), l.Class == Schedule && !f.Schedule:
			continue
		case l.Class == Traffic && !f.Traffic:
			folded++
			continue
		case l.Class == Sync && !f.Traffic:
			if i, ok := synced[file{l.Node, l.Text}]; ok {
				kept[i].Repeats++
				kept[i].Until = l.Time
				continue
			}
			synced[file{l.Node, l.Text}] = len(kept)
		default:
			clear(synced)
		}
		kept = append(kept, l)
	}
	return kept, folded
}

func (f Filter) matches(l Line) bool {
	switch {
	case l.Class == Failure:
		return true
	case l.Time < f.From, f.Until > 0 && l.Time > f.Until:
		return false
	case l.Class == Gap:
		return true
	case f.Text != nil && !f.Text.MatchString(l.Text):
		return false
	case len(f.Nodes) == 0:
		return true
	}
	nodes := l.Nodes()
	return len(nodes) == 0 || slices.ContainsFunc(nodes, func(node string) bool { return hasName(f.Nodes, node) })
}

// Unknown returns the first of the filter's nodes that is not among some.
func (f Filter) Unknown(nodes []string) (string, bool) {
	for _, name := range f.Nodes {
		if !hasName(nodes, name) {
			return name, true
		}
	}
	return "", false
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
