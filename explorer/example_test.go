package explorer_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// Test needs a test to run in, so this example has no output of its own.
func ExampleTest() {
	_ = func(t *testing.T) {
		explorer.Test(t, func(*sim.World) {
			var count atomic.Int32
			var group sync.WaitGroup
			for range 2 {
				group.Go(func() { count.Add(1) })
			}
			group.Wait()
			sim.Always(count.Load() == 2, "no increment is lost")
		}, explorer.Seeds(20))
	}
}

// This workload has a bug, and its test passes as long as the sweep finds it.
func ExampleExpect() {
	_ = func(t *testing.T) {
		explorer.Test(t, func(*sim.World) {
			var count atomic.Int32
			var group sync.WaitGroup
			for range 2 {
				group.Go(func() { count.Store(count.Load() + 1) })
			}
			group.Wait()
			sim.Always(count.Load() == 2, "no increment is lost")
		}, explorer.Expect("no increment is lost"))
	}
}
