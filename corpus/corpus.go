// Package corpus holds what a sweep leaves behind: recipes, reproducers, failure records and traces.
//
// A recipe is a line of text that replays one run. A [Reproducer] is a short script that people read,
// edit and commit. A [Store] is a directory with a [Record], a reproducer and a trace for each failure.
//
// Every file names the version of its format. A release reads every earlier version, and refuses a
// later one with a [*VersionError]. docs/reproducers.md specifies the formats.
package corpus

import "fmt"

// The newest version of each format.
const (
	reproducerVersion = 2
	recordVersion     = 2
	traceVersion      = 1
)

// A VersionError says that a file was written by a newer release.
type VersionError struct {
	// Format is "reproducer", "record" or "trace".
	Format string
	// Version is the file's, and Newest is the last one that this release reads.
	Version, Newest int
}

func (e *VersionError) Error() string {
	return fmt.Sprintf("this %s has format %d, and this seedsweep reads up to format %d; upgrade seedsweep", e.Format, e.Version, e.Newest)
}

func checkVersion(format string, version, newest int) error {
	switch {
	case version > newest:
		return &VersionError{Format: format, Version: version, Newest: newest}
	case version < 1:
		return fmt.Errorf("not a seedsweep %s: it names no format", format)
	}
	return nil
}

// clip quotes a piece of input for an error message, which stays one short line whatever the input.
func clip(s string) string {
	const limit = 60
	if len(s) > limit {
		return fmt.Sprintf("%q...", s[:limit])
	}
	return fmt.Sprintf("%q", s)
}
