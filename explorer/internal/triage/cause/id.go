package cause

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/internal/wire"
)

// ID returns six hex digits that name the cause of a failure of the test. They come from its kind, its name
// and its sites in the source. No line number or address goes into them, so they last across commits.
// Where a site would add nothing, or there is no source, they are the CoarseID.
func (c Code) ID(test string, f wire.Failure) string {
	sites := c.sitesOf(f)
	// Subtests that differ only in a number are taken for rounds of one check.
	if subtest := strings.Trim(digits.ReplaceAllString(f.Subtest, ""), "/#_"); subtest != "" {
		sites = append(sites, subtest)
	}
	if len(sites) == 0 {
		return c.CoarseID(test, f)
	}
	return digest(slices.Concat([]string{c.Package, test, string(f.Kind), f.Name}, sites))
}

var digits = regexp.MustCompile(`#?\d+`)

// CoarseID returns the id that earlier releases stored, which is the same for all failures of one
// kind and name in one function. It must never change.
func (c Code) CoarseID(test string, f wire.Failure) string {
	return digest([]string{c.Package, test, string(f.Kind), f.Name, c.Guilty(f)})
}

// Has tells whether a failure of the test has an id, which may be a coarse one that was stored.
func (c Code) Has(test, id string, f wire.Failure) bool {
	return id == c.ID(test, f) || id == c.CoarseID(test, f)
}

func digest(parts []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:3])
}

// sitesOf returns what tells the failure from others of its kind and name, if anything is needed.
func (c Code) sitesOf(f wire.Failure) []string {
	if f.Kind == wire.Timeout {
		return c.timedOutSites(f.Stacks)
	}
	if len(f.Stacks) == 0 || Costly(f) {
		return nil
	}
	switch f.Kind {
	case wire.Race:
		return c.accessSites(f.Stacks)
	case wire.Deadlock, wire.Leak:
		return c.blockedSites(f.Stacks)
	case wire.TestFailed:
		return c.failingSites(f)
	case wire.Panic, wire.Exit:
		if f.Name == "" { // a task's name is its identity
			return c.failingSites(f)
		}
	}
	return nil
}
