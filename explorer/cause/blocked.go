package cause

import (
	"cmp"
	"slices"

	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

// accessSites returns the sites of a race's two accesses, whichever came first.
func (c Code) accessSites(stacks []wire.Stack) (sites []string) {
	for _, stack := range stacks {
		places := c.placesOf(stack.Frames)
		sites = append(sites, keysOf(places[:min(1, len(places))])...)
	}
	slices.Sort(sites)
	return sites
}

// A waiter is a blocked goroutine that has some of the user's frames.
type waiter struct {
	places []place
	// suspicion is that of its state.
	suspicion int
	// holdsLock tells that it seems to hold a mutex, and isTest that it is a test's own goroutine.
	holdsLock, isTest bool
}

func (w waiter) function() string { return enclosing(w.places[0].Function) }

// blockedSites returns the sites that stand for a deadlock or a leak. As in stuck, most goroutines are
// left out, since bystanders block in other places on other seeds.
func (c Code) blockedSites(stacks []wire.Stack) (sites []string) {
	waiters := c.suspects(stacks)
	if len(waiters) == 0 {
		return nil
	}
	if waiters[0].suspicion == waitsForMutex {
		return keysOf(lockCulprit(waiters).places[:1])
	}
	guilty := c.stuck(stacks)
	for _, w := range waiters {
		if w.isTest || w.function() == guilty {
			helpers := slices.IndexFunc(w.places, func(p place) bool { return !p.InHelper })
			sites = append(sites, keysOf(w.places[:max(0, helpers)+1])...)
		}
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}

// suspects returns the goroutines whose waits are the most suspicious.
func (c Code) suspects(stacks []wire.Stack) (waiters []waiter) {
	most := 0
	for _, stack := range stacks {
		w := waiter{places: c.placesOf(stack.Frames), suspicion: suspicion(stack.State)}
		if len(w.places) == 0 {
			continue
		}
		w.holdsLock = slices.ContainsFunc(w.places, func(p place) bool { return p.HoldsLock })
		w.isTest = slices.ContainsFunc(stack.Frames, func(f wire.Frame) bool { return f.Function == "testing.tRunner" })
		waiters = append(waiters, w)
		most = max(most, w.suspicion)
	}
	return slices.DeleteFunc(waiters, func(w waiter) bool { return w.suspicion < most })
}

// lockCulprit picks one of the goroutines that wait for a mutex. Those of a cycle hold one too, and have
// got further into their function than those that queue up behind them.
func lockCulprit(waiters []waiter) waiter {
	if slices.ContainsFunc(waiters, func(w waiter) bool { return w.holdsLock }) {
		waiters = slices.DeleteFunc(waiters, func(w waiter) bool { return !w.holdsLock })
	}
	return slices.MinFunc(waiters, func(a, b waiter) int {
		return cmp.Or(cmp.Compare(a.function(), b.function()), cmp.Compare(b.places[0].Line, a.places[0].Line))
	})
}
