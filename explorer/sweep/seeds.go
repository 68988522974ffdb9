package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Seeds is a set of seeds, which are swept in rising order. Its size costs no memory.
type Seeds struct {
	spans []span // sorted, and apart from each other
}

// A span includes both ends, so that it can hold the largest seed.
type span struct{ first, last uint64 }

// FirstSeeds returns the seeds 0..n. n must be above zero.
func FirstSeeds(n uint64) Seeds { return Seeds{spans: []span{{0, n - 1}}} }

// ParseSeeds reads a comma-separated list of seeds (7), ranges that leave their end out (0..100_000)
// and ranges that include it (1..=6). A seed that is named twice counts once.
func ParseSeeds(text string) (Seeds, error) {
	var spans []span
	for part := range strings.SplitSeq(text, ",") {
		s, err := parseSpan(part)
		if err != nil {
			return Seeds{}, fmt.Errorf("bad --seeds %q: %w", text, err)
		}
		spans = append(spans, s)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	merged := spans[:1]
	for _, s := range spans[1:] {
		if last := &merged[len(merged)-1]; s.first <= last.last || s.first-1 == last.last {
			last.last = max(last.last, s.last)
		} else {
			merged = append(merged, s)
		}
	}
	return Seeds{spans: merged}, nil
}

func parseSpan(text string) (span, error) {
	from, to, isRange := strings.Cut(text, "..")
	first, err := parseSeed(from)
	if err != nil || !isRange {
		return span{first, first}, err
	}
	to, inclusive := strings.CutPrefix(strings.TrimSpace(to), "=")
	end, err := parseSeed(to)
	switch {
	case err != nil:
		return span{}, err
	case end < first:
		return span{}, fmt.Errorf("the range runs backward, from %d down to %d", first, end)
	case inclusive:
		return span{first, end}, nil
	case end == first:
		return span{}, fmt.Errorf("the range is empty, since A..B leaves B out; for one seed write %d", first)
	}
	return span{first, end - 1}, nil
}

func parseSeed(text string) (uint64, error) {
	text = strings.TrimSpace(text)
	digits := text
	if !strings.Contains("_"+text+"_", "__") { // an underscore only goes between digits
		digits = strings.ReplaceAll(text, "_", "")
	}
	seed, err := strconv.ParseUint(digits, 10, 64)
	const forms = "write seeds as in 0..1000, 1..=6, 7 or 1,5,9"
	switch {
	case text == "":
		return 0, errors.New("a number is missing; " + forms)
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%s does not fit in 64 bits", text)
	case err != nil:
		return 0, fmt.Errorf("%q is not a whole number of 0 or more; %s", text, forms)
	}
	return seed, nil
}

// Count returns how many seeds there are. All of them would be one too many for a uint64.
func (s Seeds) Count() (n float64) {
	for _, span := range s.spans {
		n += float64(span.last-span.first) + 1
	}
	return n
}

// batches yields the first seed and length of stretches of consecutive seeds, each of at most size().
func (s Seeds) batches(size func() int) iter.Seq2[uint64, int] {
	return func(yield func(uint64, int) bool) {
		for _, span := range s.spans {
			for first := span.first; ; {
				last := first + min(uint64(size()-1), span.last-first)
				if !yield(first, int(last-first)+1) {
					return
				}
				if last == span.last {
					break
				}
				first = last + 1
			}
		}
	}
}
