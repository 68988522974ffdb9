package sched

import (
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/rt"
	"github.com/seedsweep/seedsweep/internal/model"
)

var holdAtLineOne = Plan{Holds: []model.Hold{{Place: "kv.Put+1"}}}

// holdOne starts a goroutine that comes to the hold, and returns it once the main goroutine has the turn.
func (r *rig) holdOne() *Task {
	held := r.start(r.Main.Process)
	r.sleep(time.Microsecond)
	r.line = 1
	r.point()
	r.line = 2
	if r.Current != r.Main {
		r.t.Fatal("the goroutine went past its hold")
	}
	return held
}

func TestAHeldGoroutineWaitsNoLongerThanALag(t *testing.T) {
	for seed := range uint64(20) {
		r := newRig(t, seed, holdAtLineOne)
		held := r.holdOne()
		if r.sleep(time.Second) != held || r.Timeline.Now >= int64(model.DefaultSettings().MaxLag) {
			t.Errorf("seed %d: %s runs at %d", seed, r.Current.Name(), r.Timeline.Now)
		}
	}
}

func TestAHoldEndsWhenOthersSpin(t *testing.T) {
	r := newRig(t, 1, holdAtLineOne)
	held := r.holdOne()
	for range 2 * longQuantum {
		r.counter.Points++
		if r.next(rt.Yielded) == held {
			return
		}
	}
	t.Error("the goroutine is still held")
}

func TestTheFixedScheduleIgnoresHolds(t *testing.T) {
	r := newRig(t, 1, Plan{Fixed: true, Holds: holdAtLineOne.Holds})
	other := r.start(r.Main.Process)
	r.sleep(time.Microsecond)
	r.line = 1
	if r.point(); r.Current != other {
		t.Error("the goroutine was held")
	}
}
