package clock

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEventsFireByTimeThenInsertion(t *testing.T) {
	type entry struct {
		id int
		at int64
	}
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		var timeline Timeline
		var want, got []entry
		events := make([]Event, 30)
		for range 100 {
			next := entry{r.IntN(len(events)), r.Int64N(10)}
			want = slices.DeleteFunc(want, func(e entry) bool { return e.id == next.id })
			if r.IntN(4) == 0 {
				timeline.Cancel(&events[next.id])
				continue
			}
			events[next.id].Handler = Func(func() { got = append(got, next) })
			timeline.Schedule(&events[next.id], next.at)
			want = append(want, next)
		}
		slices.SortStableFunc(want, func(a, b entry) int { return cmp.Compare(a.at, b.at) })
		for timeline.Len() > 0 {
			timeline.Now = timeline.Next()
			timeline.FireDue()
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func TestLocalClockNeverGoesBackOrWakesEarly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var c Local
	var now int64
	for range 10_000 {
		before := c.Monotonic(now)
		c.Drift(now, r.Int64N(100_000)-50_000-c.drift)
		c.Jump(r.Int64N(2e9) - 1e9)
		if c.Monotonic(now) != before {
			t.Fatal("a change of rate or a jump moved the monotonic reading")
		}
		d := r.Int64N(1 << r.IntN(40))
		now = c.After(now, d)
		if late := c.Monotonic(now) - before - d; late < 0 || late > 4 {
			t.Fatalf("After(%d) was %d late", d, late)
		}
	}
}
