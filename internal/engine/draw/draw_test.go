package draw

import (
	"math"
	"testing"

	"github.com/seedsweep/seedsweep/internal/model"
)

func following(recipe ...model.Segment) *Source {
	s := &Source{}
	s.Follow(recipe)
	return s
}

func TestKeysDoNotDisturbEachOther(t *testing.T) {
	alone, shared := following(model.Segment{Seed: 1}), following(model.Segment{Seed: 1})
	a, b, other := alone.Stream(1), shared.Stream(1), shared.Stream(2)
	for range 100 {
		other.Bits()
		if a.Bits() != b.Bits() {
			t.Fatal("a draw of another key changed this key's")
		}
	}
	if shared.Count() != 200 {
		t.Errorf("counted %d draws, want 200", shared.Count())
	}
}

func TestSegmentCountsAreRelative(t *testing.T) {
	branched := following(model.Segment{Seed: 1}, model.Segment{Count: 2, Seed: 2}, model.Segment{Count: 3, Seed: 3}).Stream(7)
	plain := map[int]*Stream{}
	for seed := 1; seed <= 3; seed++ {
		plain[seed] = new(following(model.Segment{Seed: uint64(seed)}).Stream(7))
	}
	for i, want := range []int{1, 1, 2, 2, 2, 3, 3} {
		got := branched.Bits()
		for seed, stream := range plain {
			if (stream.Bits() == got) != (seed == want) {
				t.Errorf("draw %d should follow seed %d alone", i, want)
			}
		}
	}
}

func TestDistributions(t *testing.T) {
	const n = 100_000
	st := following(model.Segment{}).Stream(0)
	var sum, pastMean, small float64
	seen := map[int64]bool{}
	for range n {
		x := st.Exponential(1000)
		sum += float64(x)
		if x >= 1000 {
			pastMean++
		}
		v := st.Scale(1, 1024)
		switch {
		case v < 1 || v > 1024:
			t.Fatalf("Scale gave %d", v)
		case v < 32:
			small++
		}
		seen[st.Between(-1, 1)] = true
		st.Between(math.MinInt64, math.MaxInt64)
	}
	if math.Abs(sum/n-1000) > 15 || math.Abs(pastMean/n-1/math.E) > 0.01 {
		t.Errorf("Exponential: mean %v, and %v past it", sum/n, pastMean/n)
	}
	if math.Abs(small/n-0.5) > 0.02 {
		t.Errorf("Scale: %v in the lower half of the doublings", small/n)
	}
	if len(seen) != 3 || !seen[-1] || !seen[1] {
		t.Errorf("Between(-1, 1) gave %v", seen)
	}
}
