// Package semaphore is a workload for golang.org/x/sync/semaphore: an example of testing a library that
// has goroutines and no network. ../../libraries/old/semaphore2019 runs it on an old version.
package semaphore

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/seedsweep/seedsweep/sim"
)

const size = 4

// A caller is one call of Acquire.
type caller struct {
	weight int64
	cancel context.CancelFunc
}

// A harness is a semaphore, and an account of who holds it and who waits for it.
type harness struct {
	sem   *semaphore.Weighted
	calls sync.WaitGroup

	mu               sync.Mutex
	waiting, holding []*caller
}

// Workload acquires, releases and cancels at random, and checks what any semaphore promises.
func Workload(w *sim.World) {
	h := &harness{sem: semaphore.NewWeighted(size)}
	ctx, cancelAll := context.WithCancel(context.Background())
	w.Invariant("waiters do not hang while there is room", h.checkProgress)
	w.Repeat(100, map[string]func(){
		"acquire": func() { h.acquire(ctx, int64(sim.Int("weight", 1, size))) },
		"release": h.release,
		"cancel":  h.cancel,
	})
	time.Sleep(time.Second) // so that the invariant sees what the last action did
	cancelAll()
	h.calls.Wait()
	sim.Always(h.sem.TryAcquire(size-total(h.holding)), "what nobody holds is free")
}

func (h *harness) acquire(ctx context.Context, weight int64) {
	ctx, cancel := context.WithCancel(ctx)
	c := &caller{weight: weight, cancel: cancel}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.waiting = append(h.waiting, c)
	h.calls.Go(func() {
		err := h.sem.Acquire(ctx, weight)
		sim.Sometimes(err != nil, "an acquire is cancelled")
		h.mu.Lock()
		defer h.mu.Unlock()
		h.waiting = remove(h.waiting, c)
		if err == nil {
			h.holding = append(h.holding, c)
			sim.Always(total(h.holding) <= size, "holders fit in the semaphore")
		}
	})
}

func (h *harness) release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.holding) > 0 {
		c := h.holding[sim.Int("holder", 0, len(h.holding)-1)]
		h.holding = remove(h.holding, c)
		h.sem.Release(c.weight)
	}
}

func (h *harness) cancel() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.waiting) > 0 {
		h.waiting[sim.Int("waiter", 0, len(h.waiting)-1)].cancel()
	}
}

// checkProgress runs when every goroutine has blocked. A waiter may then be held up by a heavier one in
// front of it, but if there is room for each of them, nothing is holding them up.
func (h *harness) checkProgress() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	free := size - total(h.holding)
	if len(h.waiting) == 0 || slices.ContainsFunc(h.waiting, func(c *caller) bool { return c.weight > free }) {
		return nil
	}
	return fmt.Errorf("%d of %d are free, and a caller still waits for %d", free, size, h.waiting[0].weight)
}

func total(callers []*caller) (sum int64) {
	for _, c := range callers {
		sum += c.weight
	}
	return sum
}

func remove(callers []*caller, c *caller) []*caller {
	return slices.DeleteFunc(callers, func(other *caller) bool { return other == c })
}
