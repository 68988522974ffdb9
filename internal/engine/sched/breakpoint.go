package sched

import (
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/model"
)

// A breakpoint leaves no mark on the run until it is hit.
type breakpoint struct {
	model.Breakpoint
	handler model.BreakpointHandler
	// seen holds the places that it has let pass, or has reported. counted is how many of those count toward Skip.
	seen    []sighting
	counted int
	// passes counts the arrivals at Place.
	passes int
	// patience is what is left of Patience. fitted is set once Skip suits small code, and retried once it has begun again.
	patience        int
	fitted, retried bool
	// elders is how many goroutines there had been when it was set.
	elders int
}

type sighting struct {
	key     uint64
	passes  int
	counted bool
}

// SetBreakpoint watches the goroutines of a process, until one hits the breakpoint or its patience runs out.
func (s *Scheduler) SetBreakpoint(p *Process, b model.Breakpoint, handler model.BreakpointHandler) {
	p.breakpoints = append(p.breakpoints, &breakpoint{Breakpoint: b, handler: handler, patience: b.Patience, elders: s.created})
	if s.Current.Process == p { // or what it sees of this turn would depend on whether there are others
		s.watching, s.counter.Limit = true, 0
	}
}

// ClearBreakpoints removes those that have not been hit.
func (p *Process) ClearBreakpoints() { p.breakpoints = nil }

// hitsBreakpoint is called when a task is at a scheduling point, or has been woken. It tells whether
// that has suspended the task.
func (s *Scheduler) hitsBreakpoint(t *Task, woken bool) bool {
	p := t.Process
	if len(p.breakpoints) == 0 || !t.interruptible() {
		return false
	}
	var at Place
	if slices.ContainsFunc(p.breakpoints, func(b *breakpoint) bool { return !b.ignores(t, woken) }) {
		at = s.placeOf(t)
	}
	key := draw.Key(uint64(at.line-at.start), at.function)
	if woken {
		key++
	}
	if at.function != "" {
		p.code.add(key, woken)
	}
	for _, b := range p.breakpoints {
		b.fit(&p.code)
		if b.Watches == model.Wakes && !woken || b.Watches == model.Points && woken {
			b.see(key) // it may yet come to watch these
			continue
		}
		b.patience--
		if at.function == "" || b.ignores(t, woken) {
			continue
		}
		pass, matches := b.arrive(at, key, woken)
		if !matches {
			b.retry(&p.code)
			continue
		}
		b.patience = 0
		if b.handler.Wanted() {
			t.stopped = b.handler.Hit(model.Hit{Place: at.name(woken), Source: at.String(), Pass: pass}, t.goOn)
			s.lockNews = true
			break
		}
	}
	p.breakpoints = slices.DeleteFunc(p.breakpoints, func(b *breakpoint) bool { return b.patience <= 0 })
	return t.Suspended()
}

// watchWakes shows the breakpoints the tasks that have been woken. It comes before a pick, so that who is stopped does not
// depend on that, and the fixed schedule stops the same.
func (s *Scheduler) watchWakes() {
	for i := 0; i < len(s.fresh); i++ { // a hit may wake more
		if t := s.fresh[i]; t.woken {
			t.woken = false
			s.hitsBreakpoint(t, true)
		}
	}
}

// youth is how many scheduling points a goroutine's first lines have.
const youth = 32

// ignores tells whether the breakpoint waits for a newcomer, and the task is none. Unless it was woken, it has the turn.
func (b *breakpoint) ignores(t *Task, woken bool) bool {
	s := t.scheduler
	return b.Watches == model.Newcomers && (woken || !t.native || t.id <= b.elders || t.points+s.counter.Points-s.turnStart > youth)
}

func (t *Task) interruptible() bool { return !t.Suspended() && t.Quiet == 0 && t.wants == nil }

func (t *Task) goOn() {
	t.stopped = false
	t.scheduler.release(t)
}

// arrive counts an arrival at a place. It returns which one that is there, and whether the breakpoint was waiting for it.
func (b *breakpoint) arrive(at Place, key uint64, woken bool) (pass int, matches bool) {
	if b.Place == "" {
		return b.arriveAnywhere(key)
	}
	wanted, wantsWoken := strings.CutPrefix(b.Place, wokenPrefix)
	if b.ReportNear && woken == wantsWoken && at.isIn(outerFunction(wanted)) && b.see(key).passes == 1 {
		b.handler.Near(at.name(woken))
	}
	if !at.isNamed(b.Place, woken) {
		return 0, false
	}
	b.passes++
	return b.passes, b.passes >= b.Pass
}

func (b *breakpoint) arriveAnywhere(key uint64) (pass int, matches bool) {
	seen := b.see(key)
	if !seen.counted {
		seen.counted = true
		b.counted++
	}
	if b.counted <= b.Skip {
		return seen.passes, false
	}
	b.Further--
	return seen.passes, b.Further < 0
}

func (b *breakpoint) see(key uint64) *sighting {
	i := slices.IndexFunc(b.seen, func(s sighting) bool { return s.key == key })
	if i < 0 {
		i, b.seen = len(b.seen), append(b.seen, sighting{key: key})
	}
	b.seen[i].passes++
	return &b.seen[i]
}

// fit has the count go round, once the code is known to have too few places for it. One that is short of just
// one place waits on, so that a line which seldom runs keeps its chance.
func (b *breakpoint) fit(code *survey) {
	if b.Place != "" || b.fitted || b.Watches == model.Newcomers || !code.complete() {
		return
	}
	b.fitted = true
	if code.count(b.Watches) == 0 {
		b.Watches = model.PointsAndWakes
	}
	if places := code.count(b.Watches); b.Skip > places {
		b.goRound(places)
	}
}

// retry has a breakpoint that would give up on code too small for it choose among the places that it did see.
func (b *breakpoint) retry(code *survey) {
	if b.patience <= 0 && b.Place == "" && !b.retried && (code.small() || b.Skip >= largeCode) {
		b.retried, b.patience = true, b.Patience
		b.goRound(b.counted)
	}
}

func (b *breakpoint) goRound(places int) {
	b.Skip, b.counted = b.Skip%places, 0
	for i := range b.seen {
		b.seen[i].counted = false
	}
}

func (p Place) isIn(function string) bool {
	return function == outerFunction(p.function) || p.stem != "" && function == p.stem
}

// outerFunction cuts a place's name down to its top-level function, since closures are numbered by their order.
func outerFunction(place string) string {
	place, _, _ = strings.Cut(place, "+")
	place, _, _ = strings.Cut(place, ".func")
	return place
}
