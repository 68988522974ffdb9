package stores

import (
	"slices"
	"strings"
)

// The assertions about what a key holds.
const (
	// Survive fails when a key holds something older than its last acknowledged write.
	Survive = "acknowledged writes survive"
	// Intact fails when a key holds bytes that were never written to it.
	Intact = "values are intact"
)

// A history is what has been written to one key. "" stands for a deletion.
type history struct {
	writes []string
	// acknowledged counts the writes up to the last that was.
	acknowledged int
}

// broken returns the assertion that reading a value breaks, or "". A write that was never acknowledged may
// come and go: a killed process leaves it in the page cache, from where a power loss takes it.
func (h *history) broken(value string) string {
	switch {
	case h.acknowledged == 0 && value == "", slices.Contains(h.writes[max(h.acknowledged-1, 0):], value):
		return ""
	case value == "", slices.Contains(h.writes, value):
		return Survive
	}
	return Intact
}

// promised returns the last acknowledged write.
func (h *history) promised() string {
	if h.acknowledged == 0 {
		return ""
	}
	return h.writes[h.acknowledged-1]
}

// label shortens a value to the number of its write.
func label(value string) string {
	if value == "" {
		return "nothing"
	}
	number, _, _ := strings.Cut(value, ".")
	return number[:min(len(number), 8)]
}
