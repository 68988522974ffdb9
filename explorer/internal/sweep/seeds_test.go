package sweep

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func TestSeedsAreSweptOnceEachInRisingOrder(t *testing.T) {
	for text, want := range map[string][]uint64{
		"7":                   {7},
		"0..3":                {0, 1, 2},
		" 1 ..= 3 ":           {1, 2, 3},
		"9, 1,5":              {1, 5, 9},
		"2..5,0..3,3,3,7..=7": {0, 1, 2, 3, 4, 7},
		"100_000..100_002":    {100_000, 100_001},
		"010":                 {10},
		"0,18446744073709551614..=18446744073709551615": {0, math.MaxUint64 - 1, math.MaxUint64},
	} {
		seeds, err := ParseSeeds(text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		for _, size := range []int{1, 2, 100} {
			var got []uint64
			for first, n := range seeds.batches(func() int { return size }) {
				if n > size {
					t.Errorf("%q: a batch of %d, with at most %d asked for", text, n, size)
				}
				for i := range n {
					got = append(got, first+uint64(i))
				}
			}
			if !slices.Equal(got, want) || seeds.Count() != float64(len(want)) {
				t.Errorf("%q in batches of %d: got %v, count %v; want %v", text, size, got, seeds.Count(), want)
			}
		}
	}
}

func TestCommaThatMayGroupDigitsIsRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		"0..1,000,000": true, "0..100,000": true, "0..=2,500": true, "1,000": true, "1,000..2000": true, "1,500..2,500": true,
		"0..100, 200": false, "0..100,200..300": false, "7,123": false, "1,5,10..20": false, "0..10,0": false,
	} {
		if _, err := ParseSeeds(text); (err != nil) != refused {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestEverySeedThereIsCanBeAskedFor(t *testing.T) {
	seeds, err := ParseSeeds("5,0..=18446744073709551615")
	if err != nil || seeds.Count() != 1<<64 {
		t.Fatalf("got %v seeds, %v", seeds.Count(), err)
	}
}

func TestBadSeedsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "missing",
		"..5":                  "missing",
		"5..":                  "missing",
		"1,,2":                 "missing",
		"9..3":                 "backward",
		"9..=3":                "backward",
		"5..5":                 "empty",
		"-1":                   "whole number",
		"0-100":                "0..1000",
		"0...9":                "whole number",
		"1 000":                "whole number",
		"_1":                   "whole number",
		"18446744073709551616": "64 bits",
	} {
		if _, err := ParseSeeds(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}
