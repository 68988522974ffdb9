package semaphore_test

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/workloads/examples/semaphore"
)

func TestSemaphore(t *testing.T) {
	explorer.Test(t, semaphore.Workload)
}
