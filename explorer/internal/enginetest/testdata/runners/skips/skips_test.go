package skips

import (
	"fmt"
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func skip(t *testing.T) { t.Skip("no database") }

func TestAllSkip(t *testing.T) {
	t.Run("a", skip)
	t.Run("b", func(t *testing.T) {
		t.Parallel()
		t.Run("deep", skip)
	})
}

func TestSomeSkip(t *testing.T) {
	t.Run("a", skip)
	t.Run("b", func(*testing.T) {})
}

func TestWorkloadAndASkip(t *testing.T) {
	explorer.Test(t, func(*sim.World) {})
	t.Run("a", skip)
}

func FuzzRight(f *testing.F) {
	f.Add(1)
	f.Fuzz(func(*testing.T, int) {})
}

func FuzzWrong(f *testing.F) {
	f.Add(1)
	f.Add(2)
	f.Fuzz(func(t *testing.T, n int) {
		if n == 2 {
			t.Error("even")
		}
	})
}

func FuzzStored(f *testing.F) {
	f.Fuzz(func(t *testing.T, n int) { t.Errorf("got %d", n) })
}

func FuzzSkips(f *testing.F) { f.Skip("no corpus") }

func Example_right() {
	fmt.Println("four")
	// Output: four
}

func Example_wrong() {
	fmt.Println("five")
	// Output: four
}

func Example_panics() {
	panic("no output")
	// Output: four
}
