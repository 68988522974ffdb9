//go:build linux && (amd64 || arm64)

package engine

import (
	"math"
	"slices"
	"strconv"

	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
)

const (
	// evenRange is the widest range that sim.Int draws evenly from.
	evenRange = 1024
	// A Buggify site is on in one run of buggifyOn, and then fires once in buggifyFires calls.
	buggifyOn    = 2
	buggifyFires = 4
)

func (a *api) Int(name string, lo, hi int64) int64 {
	e, t := a.enter()
	defer t.leave()
	if lo > hi {
		e.misuse(t, "sim.Int("+strconv.Quote(name)+"): the range "+strconv.FormatInt(lo, 10)+" to "+strconv.FormatInt(hi, 10)+" is backward")
	}
	e.checkMayDraw(t, "sim.Int")
	return e.settleValue(t, t.step, model.Value{Name: name, Value: drawInt(&t.values, lo, hi, e.recentInt), Lo: lo, Hi: hi})
}

// drawInt draws evenly from a narrow range. In a wide one, bugs are at the ends, near zero and near
// other values, where even draws never land, so half of the draws go there.
func drawInt(stream *draw.Stream, lo, hi, recent int64) int64 {
	if uint64(hi-lo) < evenRange {
		return stream.Between(lo, hi)
	}
	var v int64
	switch stream.Below(8) {
	case 0:
		v = draw.Pick(stream, lo, hi, lo+1, hi-1, 0)
	case 1:
		v = recent + draw.Pick[int64](stream, 0, 0, 0, 1, -1, stream.Between(-8, 8))
	case 2, 3:
		v = nearest(0, lo, hi) + draw.Pick[int64](stream, 1, -1)*stream.Scale(1, int64(min(uint64(hi-lo), math.MaxInt64/2)))
	default:
		return stream.Between(lo, hi)
	}
	if v < lo || v > hi {
		return stream.Between(lo, hi)
	}
	return v
}

func nearest(v, lo, hi int64) int64 { return min(max(v, lo), hi) }

func (a *api) Chance(name string, p float64) bool {
	e, t := a.enter()
	defer t.leave()
	if math.IsNaN(p) || p < 0 || p > 1 {
		e.misuse(t, "sim.Chance("+strconv.Quote(name)+"): a probability is from 0 to 1")
	}
	e.checkMayDraw(t, "sim.Chance")
	return e.settleValue(t, t.step, model.Value{Name: name, Value: bit(t.values.Chance(p)), Lo: bit(p == 1), Hi: bit(p > 0)}) == 1
}

func (a *api) Buggify(name string) bool {
	if t := a.current; t.Quiet > 0 || t.Dead || a.calmed || !a.booted {
		return false
	}
	e, t := a.enter()
	defer t.leave()
	site := "buggify " + name
	on, known := e.sites[name]
	if !known {
		if e.sites == nil {
			e.sites = map[string]bool{}
		}
		stream := e.draws.Stream(draw.Key(3, name))
		on = e.settleValue(t, nil, model.Value{Name: site, Value: bit(stream.OneIn(buggifyOn)), Hi: 1}) == 1
		e.sites[name] = on
		e.log.Fault(site, 0)
	}
	if !on || !t.random[0].OneIn(buggifyFires) {
		return false
	}
	e.log.Fault(site, 1)
	e.trace.Event("buggify", t.process.node.name, trace.Text("site", name))
	return true
}

func (e *Engine) checkMayDraw(t *task, function string) {
	if t.checks {
		e.misuse(t, function+" was called from an invariant, which must make no draws")
	}
	// A loop that draws until it gets some value must count as running.
	if e.counter.Points++; e.counter.Points >= e.quantumEnd {
		e.runtime.Yield()
	}
}

// settleValue takes a drawn value, or the script's instead, and records it with its step, if any.
func (e *Engine) settleValue(t *task, step *action, v model.Value) int64 {
	if e.request.Scripted {
		scripted := &e.freeValues
		if step != nil {
			scripted = &step.Values
		}
		e.asked[v.Name] = true
		wanted, found := takeValue(scripted, v.Name)
		v.Value = nearest(wanted, v.Lo, v.Hi)
		if found && v.Value != wanted {
			e.unused("the value " + strconv.Quote(v.Name) + " cannot be " + strconv.FormatInt(wanted, 10))
		}
	}
	e.recentInt = v.Value
	e.trace.Event("value", t.process.node.name, trace.Text("name", v.Name), trace.Int("value", v.Value))
	if step == nil {
		e.record(&model.Step{Kind: model.Draw, Values: []model.Value{v}})
	} else if e.request.Record {
		e.log.Value(step.index, v)
	}
	return v.Value
}

// takeValue removes the first value of a name, and returns it or zero.
func takeValue(values *[]model.Value, name string) (value int64, found bool) {
	s := *values
	i := slices.IndexFunc(s, func(v model.Value) bool { return v.Name == name })
	if i < 0 {
		return 0, false
	}
	taken := s[i].Value
	copy(s[1:], s[:i])
	*values = s[1:]
	return taken, true
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
