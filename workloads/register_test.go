package workloads_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

type registers struct {
	server
	// versions has all that each key has held.
	versions map[string][]string
}

func newRegisters(w *sim.World, bug string) *registers {
	r := &registers{versions: map[string][]string{}}
	r.start(w, bug)
	return r
}

// at returns a key's value as it was some writes ago.
func (r *registers) at(key string, ago int) string {
	if i := len(r.versions[key]) - 1 - ago; i >= 0 {
		return r.versions[key][i]
	}
	return ""
}

func (r *registers) Get(ctx context.Context, key string) (string, error) {
	return ask(ctx, &r.server, func() string {
		if r.sometimes("stale") {
			return r.at(key, 1)
		}
		return r.at(key, 0)
	})
}

func (r *registers) Put(ctx context.Context, key, value string) error {
	if r.bug == "readonly" || r.bug == "cannot delete" && value == "" && key == "k2" {
		return errors.New("the disk is full")
	}
	if r.bug == "undying" && value == "" {
		return nil
	}
	err := r.call(ctx, func() { r.versions[key] = append(r.versions[key], value) })
	if err != nil && r.bug == "denies" {
		return workloads.ErrRejected
	}
	return err
}

func (r *registers) CompareAndSwap(ctx context.Context, key, old, value string) (bool, error) {
	if r.bug == "swapless" {
		return false, errors.New("not found")
	}
	return ask(ctx, &r.server, func() bool {
		swaps := r.at(key, 0) == old || r.bug == "blind"
		if swaps {
			r.versions[key] = append(r.versions[key], value)
		}
		return swaps
	})
}

func TestRegister(t *testing.T) {
	sweep(t, func(w *sim.World, bug string) {
		r := newRegisters(w, bug)
		workloads.Register(w, func(int) workloads.KV { return r })
	}, map[string][]string{
		"stale": {workloads.Linearizable}, "blind": {workloads.Linearizable}, "denies": {workloads.NothingFromNowhere},
		"readonly": {workloads.Recovers}, "swapless": {workloads.Recovers},
	})
}

// A leaky store shows the value of a write that failed, to one read.
type leaky struct {
	r      *registers
	leaked *sync.Map
}

func (l leaky) Get(ctx context.Context, key string) (string, error) {
	if value, ok := l.leaked.LoadAndDelete(key); ok {
		return value.(string), nil
	}
	return l.r.Get(ctx, key)
}

func (l leaky) Put(ctx context.Context, key, value string) error {
	if sim.Buggify("leak") {
		l.leaked.Store(key, value)
		return errLost
	}
	return l.r.Put(ctx, key, value)
}

func TestRegular(t *testing.T) {
	sweep(t, func(w *sim.World, bug string) {
		l, options := leaky{newRegisters(w, bug), new(sync.Map)}, []workloads.Option{workloads.Deletes(), workloads.Clients(2), workloads.Operations(50)}
		if bug != "not only regular" {
			options = append(options, workloads.Regular())
		}
		workloads.Register(w, func(int) workloads.KV { return l }, options...)
	}, map[string][]string{
		"stale": {workloads.WritesSurvive}, "undying": {workloads.WritesSurvive}, "cannot delete": {workloads.Recovers},
		"not only regular": {workloads.Linearizable},
	})
}

func TestChores(t *testing.T) {
	sweep(t, func(w *sim.World, bug string) {
		r := newRegisters(w, bug)
		compact := func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			if bug == "compacts too much" {
				clear(r.versions)
			}
		}
		workloads.Register(w, func(int) workloads.KV { return r }, workloads.Chores(map[string]func(){"compact": compact}), workloads.Operations(50))
	}, map[string][]string{"compacts too much": {workloads.Linearizable}})
}

// A frozen store ignores its callers' contexts until it thaws, and then answers them all.
type frozen struct {
	*registers
	thaws time.Time
}

func (f frozen) Get(_ context.Context, key string) (string, error) {
	time.Sleep(time.Until(f.thaws))
	return f.registers.Get(context.Background(), key)
}

func (f frozen) Put(_ context.Context, key, value string) error {
	time.Sleep(time.Until(f.thaws))
	return f.registers.Put(context.Background(), key, value)
}

func TestLateAnswersLeaveTheCheckEasy(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		f := frozen{newRegisters(w, ""), time.Now().Add(time.Minute)}
		workloads.Register(w, func(int) workloads.KV { return f }, workloads.Keys(1), workloads.Timeout(100*time.Millisecond))
	}, explorer.Seeds(5))
}

// A replica lags behind the registers, and catches up a write at a time.
type replica struct {
	r       *registers
	applied map[string]int
}

func (c replica) Get(ctx context.Context, key string) (string, error) {
	return ask(ctx, &c.r.server, func() string {
		if c.r.bug != "stuck" {
			c.applied[key] = min(c.applied[key]+1, len(c.r.versions[key]))
		}
		return c.r.at(key, len(c.r.versions[key])-c.applied[key])
	})
}

func (c replica) Put(ctx context.Context, key, value string) error {
	return c.r.call(ctx, func() {
		c.r.versions[key] = append(c.r.versions[key], value)
		if c.r.bug != "forgetful" {
			c.applied[key] = len(c.r.versions[key])
		}
	})
}

func TestSessionGuarantees(t *testing.T) {
	sweep(t, func(w *sim.World, bug string) {
		r := newRegisters(w, bug)
		workloads.Register(w, func(int) workloads.KV { return replica{r, map[string]int{}} }, workloads.SessionGuarantees(), workloads.Operations(50))
	}, map[string][]string{"forgetful": {workloads.SessionsGoForward}, "stuck": {workloads.Converges}})
}

// A pair has a second server, which only a bug makes it wait for.
type pair struct {
	*registers
	second *sim.Node
}

func (p pair) Put(ctx context.Context, key, value string) error {
	if p.bug == "waits" && !p.second.Alive() {
		return workloads.ErrRejected
	}
	return p.registers.Put(ctx, key, value)
}

func TestCalmAmong(t *testing.T) {
	sweep(t, func(w *sim.World, bug string) {
		p := pair{second: w.Node("second", func(context.Context) {})}
		p.registers = newRegisters(w, bug)
		workloads.Register(w, func(int) workloads.KV { return p }, workloads.CalmAmong(p.node), workloads.Operations(50))
	}, map[string][]string{"waits": {workloads.Recovers}})
}
