// Package semaphore2019 runs the semaphore workload on golang.org/x/sync as it was in September 2019,
// when cancelling the waiter in front did not wake the ones behind it.
package semaphore2019

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/workloads/examples/semaphore"
)

func TestSemaphore(t *testing.T) {
	explorer.Test(t, semaphore.Workload, explorer.Expect("waiters do not hang while there is room"))
}
