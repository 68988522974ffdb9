package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seedsweep/seedsweep/explorer/internal/result"
)

// Seeds is a set of seeds, which are swept in rising order. Its size costs no memory.
type Seeds struct {
	spans []span // sorted, and apart from each other
	// Endless tells that they are more than anyone means to run.
	Endless bool
}

// A span includes both ends, so that it can hold the largest seed.
type span struct{ first, last uint64 }

// FirstSeeds returns the seeds 0..n. n must be above zero.
func FirstSeeds(n uint64) Seeds { return Seeds{spans: []span{{0, n - 1}}} }

// thousands matches a comma that may be meant to group digits: at the end of a range, or before a leading zero.
var thousands = regexp.MustCompile(`\.\.\s*=?\s*\d{1,3},\d{3}\s*,|\d,0\d\d\D`)

// ParseSeeds reads a comma-separated list of seeds (7), ranges that leave their end out (0..100_000)
// and ranges that include it (1..=6). A seed that is named twice counts once.
func ParseSeeds(text string) (Seeds, error) {
	if thousands.MatchString(text + ",") {
		return Seeds{}, fmt.Errorf("bad --seeds %q: a comma separates seeds, so write thousands as in 1_000_000, or put a space after the comma", text)
	}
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

// EndlessSeeds returns the seeds for a sweep that is bounded only by time.
func EndlessSeeds() Seeds { return Seeds{spans: []span{{0, 1e12 - 1}}, Endless: true} }

// Epoch returns the seeds moved up n times by the distance from their first to past their last.
func (s Seeds) Epoch(n uint64) (Seeds, error) {
	last := s.spans[len(s.spans)-1].last
	width := last - s.spans[0].first + 1
	if n > 0 && (width == 0 || n > (math.MaxUint64-last)/width) {
		return Seeds{}, fmt.Errorf("bad --epoch %d: the seeds would not fit in 64 bits", n)
	}
	s.spans = slices.Clone(s.spans)
	for i := range s.spans {
		s.spans[i].first += n * width
		s.spans[i].last += n * width
	}
	return s, nil
}

// Part returns a shard's seeds, of which there must be at least one for each shard.
func (s Seeds) Part(shard result.Shard) Seeds {
	if shard.Of <= 1 {
		return s
	}
	var total uint64 // less one, so that it fits
	for _, span := range s.spans {
		total += span.last - span.first + 1
	}
	total--
	n, i := uint64(shard.Of), uint64(shard.Index-1)
	size, larger := total/n, total%n+1 // the first shards have one more than size
	s = s.after(i*size + min(i, larger))
	if i < larger {
		size++
	}
	return s.first(size)
}

// first leaves out all but so many seeds.
func (s Seeds) first(size uint64) Seeds {
	var spans []span
	for _, next := range s.spans {
		if size > 0 {
			next.last = next.first + min(size-1, next.last-next.first)
			spans = append(spans, next)
			size = size - (next.last - next.first + 1)
		}
	}
	return Seeds{spans: spans, Endless: s.Endless}
}

// after leaves out the first n seeds.
func (s Seeds) after(n uint64) Seeds {
	s.spans = slices.Clone(s.spans)
	for len(s.spans) > 0 && n > s.spans[0].last-s.spans[0].first {
		n = n - (s.spans[0].last - s.spans[0].first + 1)
		s.spans = s.spans[1:]
	}
	if len(s.spans) > 0 {
		s.spans[0].first += n
	}
	return s
}

// String gives the seeds as ParseSeeds reads them.
func (s Seeds) String() string {
	var parts []string
	for _, span := range s.spans {
		parts = append(parts, fmt.Sprintf("%d..=%d", span.first, span.last))
	}
	return strings.Join(parts, ",")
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
