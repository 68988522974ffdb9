// Package draw is the source of every choice in a run.
//
// A draw's value is a hash of the current segment's seed, a stable key and that key's own counter, so
// taking one action out of a run disturbs little else. The global count only marks where segments
// change. All arithmetic is on integers, so that every processor agrees.
package draw

import (
	"math"
	"math/bits"

	"github.com/seedsweep/seedsweep/internal/model"
)

// A Source counts draws and follows a recipe.
type Source struct {
	seed  uint64
	count uint64
	// until is the count at which the first of rest begins.
	until uint64
	rest  model.Recipe
	// Defer, if set, is asked before the last segment begins, and may give a later one in its place.
	Defer func() (later model.Segment, ok bool)
}

// Follow starts the count afresh with a recipe, which must not be empty.
func (s *Source) Follow(recipe model.Recipe) {
	*s = Source{rest: recipe}
	s.nextSegment()
}

func (s *Source) nextSegment() {
	if len(s.rest) == 1 && s.Defer != nil {
		if later, ok := s.Defer(); ok {
			s.endAfter(later.Count - s.rest[0].Count)
			s.rest[0] = later
			return
		}
	}
	s.seed, s.rest = Mix(0, s.rest[0].Seed), s.rest[1:]
	if len(s.rest) > 0 {
		s.endAfter(s.rest[0].Count)
	} else {
		s.until = math.MaxUint64
	}
}

func (s *Source) endAfter(draws uint64) {
	s.until += min(draws, math.MaxUint64-s.until)
}

// Count returns how many draws have been made.
func (s *Source) Count() uint64 { return s.count }

// SetCount takes in the draws that another process has made.
func (s *Source) SetCount(count uint64) { s.count = count }

// A Position is how far a Source has come in its recipe, but for its count.
type Position struct {
	Seed, Until uint64
	Rest        model.Recipe
}

// Position returns what a Source in another process needs to go on alike. That rules out Defer.
func (s *Source) Position() Position {
	s.Defer = nil
	return Position{s.seed, s.until, s.rest}
}

// Resume is Follow from a position.
func (s *Source) Resume(p Position) { *s = Source{seed: p.Seed, until: p.Until, rest: p.Rest} }

// Stream returns the draws of a key, from the first.
func (s *Source) Stream(key uint64) Stream { return Stream{source: s, state: key} }

// Uncounted is Stream, but its draws are left out of the count. So a run goes the same way with or without them.
func (s *Source) Uncounted(key uint64) Stream { return Stream{source: s, state: key, uncounted: true} }

// Aside returns bits that depend on the seed and key without being a draw.
func (s *Source) Aside(key uint64) uint64 { return Mix(s.seed, key) }

// A Stream is the draws of one key.
type Stream struct {
	source *Source
	// state is the key plus a multiple of the counter.
	state     uint64
	uncounted bool
}

const golden = 0x9e3779b97f4a7c15

// Bits makes one draw.
func (st *Stream) Bits() uint64 {
	s := st.source
	if !st.uncounted {
		for s.count >= s.until {
			s.nextSegment()
		}
		s.count++
	}
	st.state += golden
	return scramble(st.state ^ s.seed)
}

// Below draws from 0 to n-1.
func (st *Stream) Below(n int) int {
	hi, _ := bits.Mul64(st.Bits(), uint64(n))
	return int(hi)
}

// Between draws from lo to hi, both included.
func (st *Stream) Between(lo, hi int64) int64 {
	v := st.Bits()
	if size := uint64(hi-lo) + 1; size != 0 {
		v, _ = bits.Mul64(v, size)
	}
	return lo + int64(v)
}

// OneIn is true once in n draws.
func (st *Stream) OneIn(n int) bool { return st.Below(n) == 0 }

// Chance is true with probability p.
func (st *Stream) Chance(p float64) bool { return float64(st.Bits()>>11) < p*(1<<53) }

// Exponential draws the wait for an event that comes once in mean, on average.
func (st *Stream) Exponential(mean int64) int64 {
	v := st.Bits() | 1
	zeros := bits.LeadingZeros64(v)
	// In 32.32 fixed point: log2(1+f) is close to f + 0.343 f (1-f).
	f := v << (zeros + 1) >> 32
	log2 := uint64(zeros+1)<<32 - f - (f*(1<<32-f)>>32)*351>>10
	hi, lo := bits.Mul64(log2*710>>10, uint64(mean))
	if hi>>30 != 0 {
		return math.MaxInt64 / 2
	}
	return int64(hi<<32 | lo>>32)
}

// Scale draws from lo to hi, which are positive, so that each doubling is about as likely as any other.
func (st *Stream) Scale(lo, hi int64) int64 {
	floor := lo << st.Below(max(1, bits.Len64(uint64((hi-1)/lo))))
	return st.Between(floor, floor+min(floor, hi-floor))
}

// Fill fills p from one draw.
func (st *Stream) Fill(p []byte) {
	key := st.Bits()
	var word uint64
	for i := range p {
		if i%8 == 0 {
			word = Mix(key, uint64(i))
		}
		p[i], word = byte(word), word>>8
	}
}

// Pick draws one of the options.
func Pick[T any](st *Stream, options ...T) T { return options[st.Below(len(options))] }

// Shuffle draws an order for s.
func Shuffle[T any](st *Stream, s []T) {
	for i := len(s) - 1; i > 0; i-- {
		j := st.Below(i + 1)
		s[i], s[j] = s[j], s[i]
	}
}

// scramble is the finalizer of SplitMix64, a bijection.
func scramble(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Mix derives a key from a key and a number.
func Mix(key, n uint64) uint64 { return scramble(bits.RotateLeft64(key, 23) + (n+1)*golden) }

// Key derives a key from a key and a name.
func Key(key uint64, name string) uint64 {
	for ; len(name) >= 8; name = name[8:] {
		key = Mix(key, uint64(name[0])|uint64(name[1])<<8|uint64(name[2])<<16|uint64(name[3])<<24|
			uint64(name[4])<<32|uint64(name[5])<<40|uint64(name[6])<<48|uint64(name[7])<<56)
	}
	word := uint64(len(name))
	for i := range len(name) {
		word = word<<8 | uint64(name[i])
	}
	return Mix(key, word)
}
