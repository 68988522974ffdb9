//go:build real

package ants

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/panjf2000/ants/v2"
)

// A caller who is about to wait must get the room that Tune makes.
func TestRealTuneWakesACaller(t *testing.T) {
	for round, began := 0, time.Now(); time.Since(began) < time.Minute; round++ {
		pool, err := ants.NewPool(1)
		if err != nil {
			t.Fatal(err)
		}
		finish, ran := make(chan struct{}), make(chan struct{})
		if err := pool.Submit(func() { <-finish }); err != nil {
			t.Fatal(err)
		}
		var calling atomic.Bool
		go func() {
			calling.Store(true)
			_ = pool.Submit(func() { close(ran) })
		}()
		for !calling.Load() {
		}
		for range round % 100 { // vary the moment
			calling.Load()
		}
		pool.Tune(2)
		select {
		case <-ran:
		case <-time.After(5 * time.Second):
			t.Fatalf("round %d: after 5 s, Waiting() = %d although Free() = %d", round, pool.Waiting(), pool.Free())
		}
		close(finish)
		pool.Release()
	}
}
