package sim

import (
	"math"
	"testing"
)

func TestOutsideASimulation(t *testing.T) {
	Always(false, "ignored")
	Unreachable("ignored")
	Sometimes(true, "ignored")
	Reachable("ignored")
	Mark("ignored", 1)
	Maximize("ignored", 1)
	Log("ignored", "key", 1)
	Int("any", math.MinInt, math.MaxInt)
	for range 100 {
		if n := Int("n", -1, 1); Buggify("site") || n < -1 || n > 1 || Chance("never", 0) || !Chance("always", 1) {
			t.Fatal("a draw was out of range, or Buggify fired")
		}
	}
}
