//go:build linux && (amd64 || arm64)

package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/model"
)

// A Stalls fault holds one goroutine back, as a page fault, a slow disk or a starved thread does.
//
// It lies in wait on a node and strikes at a place in the code. Drawing among places, not among
// scheduling points, gives a line that runs once the same chance as a hot loop. It also gives the step
// a meaning that outlasts other changes to the run, and that a reader can look up.
//
// Half of the stalls draw only among the places where goroutines wake. Those are few, so each event loop
// gets its share however little code it runs, and is caught holding a message that is about to go stale.

const (
	// How many different places a drawn stall may let pass: of all, and of those where goroutines wake.
	maxPlaces     = 64
	maxWakePlaces = 8
	// How many scheduling points a stall watches before it gives up: when drawn, and from a script.
	drawnPatience    = 500
	scriptedPatience = 200_000
	// longStall is the least that is likely to outlast a lease or an election.
	longStall = time.Second
)

// An ambush is a stall that has not struck yet. It leaves no mark on the run until it does.
type ambush struct {
	*fault
	// A scripted ambush waits for its step's place. A drawn one has a choice, and the places
	// that it has let pass are in seen, as are those that a scripted one has reported.
	placeChoice
	seen     []uint64
	patience int
}

// A placeChoice says where a drawn stall strikes: after skip different places have passed.
type placeChoice struct {
	skip      int
	wokenOnly bool
}

func planStall(s *faultSource, step *model.Step) bool {
	if !planOnNode(s, step) {
		return false
	}
	if s.For == 0 { // half are long
		step.For = draw.Pick(&s.stream, time.Duration(s.stream.Scale(10, 1_000_000))*time.Microsecond, time.Duration(s.stream.Between(longStall.Milliseconds(), 10_000))*time.Millisecond)
	}
	if s.stream.OneIn(2) {
		s.place = placeChoice{skip: s.stream.Below(maxWakePlaces), wokenOnly: true}
	} else {
		s.place = placeChoice{skip: s.stream.Below(draw.Pick(&s.stream, maxPlaces/4, maxPlaces))}
	}
	return true
}

func (e *Engine) layAmbush(f *fault) {
	a := &ambush{fault: f, placeChoice: f.source.place, patience: drawnPatience}
	if len(f.Targets) > 1 {
		a.placeChoice, a.patience = placeChoice{}, scriptedPatience
	}
	p := e.nodesNamed(f.Targets[0])[0].process
	p.ambushes = append(p.ambushes, a)
}

// ambushed is called when a task of a watched process is at a scheduling point, or has been woken,
// and tells whether it is now stalled.
func (e *Engine) ambushed(t *task, woken bool) bool {
	p := t.process
	if !e.chaosOn {
		p.ambushes = nil
	}
	if t.restrained() || t.Quiet > 0 || t.wants != nil || len(p.ambushes) == 0 {
		return false
	}
	at := e.placeOf(t)
	key := draw.Mix(draw.Key(uint64(at.line), at.function), uint64(bit(woken)))
	for i, a := range p.ambushes {
		if a.wokenOnly && !woken {
			continue
		}
		a.patience--
		if e.request.Audit {
			e.reportPlace(a, at, key, woken)
		}
		if at.function != "" && a.strikes(at, key, woken) {
			p.ambushes = slices.Delete(p.ambushes, i, i+1)
			return e.strike(t, a, at, woken)
		}
	}
	p.ambushes = slices.DeleteFunc(p.ambushes, func(a *ambush) bool { return a.patience <= 0 })
	if len(p.ambushes) == 0 {
		p.ambushes = nil
	}
	return false
}

// reportPlace names the places in a scripted stall's function, among which its own may be after an edit.
func (e *Engine) reportPlace(a *ambush, at codePlace, key uint64, woken bool) {
	if len(a.Targets) < 2 || at.function == "" || slices.Contains(a.seen, key) {
		return
	}
	wanted, wantsWoken := strings.CutPrefix(a.Targets[1], wokenPrefix)
	if woken == wantsWoken && outerFunction(wanted) == outerFunction(at.function) {
		a.seen = append(a.seen, key)
		e.log.Place(at.name(woken))
	}
}

// outerFunction cuts a place's name down to its top-level function, since closures are numbered by their order.
func outerFunction(place string) string {
	place, _, _ = strings.Cut(place, "+")
	place, _, _ = strings.Cut(place, ".func")
	return place
}

func (a *ambush) strikes(at codePlace, key uint64, woken bool) bool {
	if len(a.Targets) > 1 {
		wanted, _ := strings.CutPrefix(a.Targets[1], wokenPrefix)
		return strings.HasPrefix(wanted, at.function) && a.Targets[1] == at.name(woken)
	}
	if slices.Contains(a.seen, key) {
		return false
	}
	a.seen = append(a.seen, key)
	return len(a.seen) > a.skip
}

func (e *Engine) strike(t *task, a *ambush, at codePlace, woken bool) bool {
	if a.source.full(a.source.AtMost) {
		return false
	}
	a.Targets = []string{a.Targets[0], at.name(woken)}
	a.Note = "at " + at.String()
	f := a.fault
	e.announce(f)
	t.stalled, e.lockNews = true, true
	f.undo = func() {
		t.stalled = false
		e.release(t)
	}
	e.activate(f)
	e.followStall(t.process.node, f.For)
	return true
}
