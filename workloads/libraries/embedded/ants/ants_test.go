// Package ants checks the promises of github.com/panjf2000/ants, a pool of goroutines. No ready-made workload fits a pool.
package ants

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/panjf2000/ants/v2"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

const usesRoom = "no caller waits while the pool has room"

func TestCapacity(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		p := newPool()
		w.Invariant("no more tasks run than the pool's capacity", func() error { return p.unless(int(p.running.Load()) <= p.Cap()) })
		w.Repeat(20, map[string]func(){"submit": func() { p.submit(func() {}) }})
	})
}

func TestPanics(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		p := newPool()
		w.Invariant(usesRoom, p.usesRoom)
		w.Repeat(20, map[string]func(){"submit": func() { p.submit(func() { panic("the task fails") }) }})
	})
}

// The capacity grows once the callers are waiting.
func TestTune(t *testing.T) { explorer.Test(t, tune(true)) }

// It grows while they arrive.
func TestTuneAtOnce(t *testing.T) { explorer.Test(t, tune(false), explorer.Expect(usesRoom)) }

func tune(settle bool) func(*sim.World) {
	return func(w *sim.World) {
		p := newPool()
		w.Invariant(usesRoom, p.usesRoom)
		p.submit(func() {})
		w.Repeat(5, map[string]func(){"grow": func() {
			p.submit(func() {})
			if settle {
				w.Settle()
			}
			p.Tune(p.Cap() + sim.Int("by", 1, 2))
		}})
	}
}

func TestRelease(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		p := newPool()
		ended := make(chan struct{})
		err := p.Submit(func() { close(ended) })
		sim.Always(err == nil, "a new pool takes a task", err)
		<-ended
		p.Release()
		sim.Eventually("no worker outlives its pool", time.Minute, func(context.Context) error { return p.unless(p.Running() == 0) })
	})
}

// A pool counts for itself what is waiting and running.
type pool struct {
	*ants.Pool
	waiting, running atomic.Int32
}

func newPool() *pool {
	inner, err := ants.NewPool(sim.Int("capacity", 1, 3), ants.WithPanicHandler(func(any) {}))
	sim.Always(err == nil, "the pool is made", err)
	return &pool{Pool: inner}
}

// submit has several callers each submit a task, which takes some time and then calls end.
func (p *pool) submit(end func()) {
	length := time.Duration(sim.Int("ms", 0, 100)) * time.Millisecond
	for range sim.Int("callers", 1, 4) {
		p.waiting.Add(1)
		go func() {
			err := p.Submit(func() {
				p.waiting.Add(-1)
				p.running.Add(1)
				defer p.running.Add(-1)
				time.Sleep(length)
				end()
			})
			sim.Always(err == nil, "an open pool takes a task", err)
		}()
	}
}

func (p *pool) usesRoom() error {
	return p.unless(p.waiting.Load() == 0 || int(p.running.Load()) >= p.Cap())
}

func (p *pool) unless(ok bool) error {
	if ok {
		return nil
	}
	return fmt.Errorf("capacity=%d workers=%d tasks=%d waiting=%d", p.Cap(), p.Running(), p.running.Load(), p.waiting.Load())
}
