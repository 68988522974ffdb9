//go:build linux && (amd64 || arm64)

package engine

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// maxFutile is how many faults in a row may be tried on a world with nothing scheduled. Chaos then
// stops, so that a deadlock under chaos is still reported as one.
const maxFutile = 100

// chaos decides when faults happen. See families for what they are.
//
// Faults have a timeline of their own, which nothing else looks at. So one that comes to nothing
// leaves no mark on the run, and the run is the same when its faults come from a script instead.
type chaos struct {
	calmedAt        int64
	chaosOn, calmed bool
	sources         []*faultSource
	faultline       clock.Timeline
	active          []*fault
	// injected is set by a faultline event that did inject one.
	injected bool
	futile   int
	// flapping counts the faults that have a second event on the timeline.
	flapping int
	calls    uint64
}

// A faultSource is one sim.Fault given to Chaos.
type faultSource struct {
	engine *Engine
	family *family
	bridge.Fault
	// limit is AtMost, or what the seed chose instead. Zero means none.
	limit int
	// aimed sources strike just after an action or a disk operation, where there is work to interrupt.
	on, aimed bool
	// named is set unless the source is one of the defaults, and tries counts the faults that it has tried.
	named bool
	tries int64
	// workloadSide draws what a partition does to the workload's links.
	workloadSide draw.Stream
	stream       draw.Stream
	event        clock.Event
	due          int64
	aim
	// follows is set for a source that also strikes during stalls. victim is the node of the one that it
	// is about to follow, and window how long that lasts.
	follows bool
	victim  *node
	window  time.Duration
	// place is where the stall being planned strikes.
	place placeChoice
}

// A fault is one that has been injected and not undone.
type fault struct {
	model.Step
	source *faultSource
	// scripted is nil for a fault that was drawn.
	scripted *scriptedFault
	undo     func()
	end      clock.Event
}

func (a *api) Chaos(faults []bridge.Fault) {
	e, t := a.enter()
	defer t.leave()
	e.calls++
	stream := e.draws.Stream(draw.Mix(draw.Key(0, "chaos"), e.calls))
	chosen := len(faults) > 0
	if !chosen {
		for _, f := range families() {
			if f.byDefault {
				faults = append(faults, bridge.Fault{Family: f.name})
			}
		}
	}
	// Faults hide each other's bugs, so each seed leaves some out. At least one is on.
	sure := stream.Below(len(faults))
	for i, f := range faults {
		if f.AtMost < 0 || f.Every < 0 || f.For < 0 || f.Within < 0 {
			e.misuse(t, "World.Chaos: a setting of "+f.Family+" is negative")
		}
		s := &faultSource{engine: e, family: familyNamed(f.Family), Fault: f, stream: e.draws.Stream(draw.Key(e.calls<<32+uint64(i), f.Family))}
		if s.family == nil {
			e.misuse(t, "World.Chaos: "+strconv.Quote(f.Family)+" is no family of faults")
		}
		s.named, s.workloadSide = chosen, e.draws.Stream(draw.Key(e.calls<<32+uint64(i), "workload"))
		s.on = stream.Below(4) < 2+int(bit(chosen)) || i == sure
		s.configure()
		e.sources = append(e.sources, s)
		e.log.Fault(s.family.counted, 0)
	}
	e.chaosOn, e.kernel.Rough, e.calmed, e.futile = true, true, false, 0
	e.beginCall(model.ChaosCall(int(e.calls)))
}

// configure draws the settings that the workload left open, and starts the source.
func (s *faultSource) configure() {
	if s.Every == 0 {
		s.follows = s.family.follows && !s.stream.OneIn(4) // it would upset a rate that the workload set
		s.Every = draw.Pick[time.Duration](&s.stream, 200, 500, 1000, 2000, 5000) * time.Millisecond
	}
	if s.limit = s.AtMost; s.limit == 0 {
		s.limit = draw.Pick(&s.stream, 0, 1, 2)
	}
	s.aimed = s.family.aims && s.stream.Below(4) < 2+int(bit(s.family.aimsAtDisk))
	s.event.Handler = s
	if !s.on {
		return
	}
	e := s.engine
	e.trace.Event("chaos", "", trace.Text("family", s.family.name), trace.Duration("every", int64(s.Every)), trace.Int("at_most", s.limit))
	// In a scripted run a source still makes its draws, if segments of the noise depend on their count.
	if !e.request.Scripted || len(e.request.Noise) > 1 {
		s.scheduleNext(e.timeline.Now)
	}
}

func (s *faultSource) scheduleNext(after int64) {
	s.scheduleAt(clock.Add(after, s.stream.Exponential(int64(s.Every))), time.Millisecond)
}

// scheduleAt schedules the source for the first round time after at.
func (s *faultSource) scheduleAt(at int64, round time.Duration) {
	e := s.engine
	s.due = clock.Add(e.start, int64((time.Duration(min(at, clock.Never/2)-e.start) + round).Truncate(round)))
	e.faultline.Schedule(&s.event, s.due)
}

// followStall is called when a stall has struck. A goroutine that is held back does harm only if the world
// changes meanwhile, so another fault may strike its node, and end before the stall does.
func (e *Engine) followStall(n *node, length time.Duration) {
	if length < longStall {
		return
	}
	for _, s := range e.sources {
		if s.follows && s.event.Scheduled() && s.victim == nil && slices.Contains(s.targets(), n) {
			s.stage, s.victim, s.window = striking, n, length
			s.scheduleAt(e.timeline.Now, time.Microsecond)
		}
	}
}

// Fire tries to inject a fault.
func (s *faultSource) Fire() {
	e := s.engine
	if s.aimed && s.stage == resting {
		s.watch()
		s.scheduleNext(s.due) // in case nothing comes to aim at
		return
	}
	s.stage = resting
	s.tries++
	step := model.Step{Kind: model.Fault, At: time.Duration(s.due - e.start), For: s.For}
	if step.For == 0 && s.victim != nil {
		step.For = (s.window * time.Duration(s.stream.Between(40, 95)) / 100).Truncate(time.Millisecond)
	} else if step.For == 0 {
		step.For = time.Duration(s.stream.Scale(10, 10_000)) * time.Millisecond
	}
	limit := s.limit
	if s.victim != nil { // the chance is rare, so only the workload's own limit holds it back
		limit = s.AtMost
	}
	if len(s.targets()) > 0 && !s.full(limit) && s.family.plan(s, &step) && !e.request.Scripted {
		e.inject(&fault{Step: step, source: s}, s.due)
	}
	s.mark, s.victim = nil, nil
	if e.futile++; e.timeline.Len() > len(e.active)+e.flapping {
		e.futile = 0
	}
	if e.futile < maxFutile {
		s.scheduleNext(max(s.due, e.timeline.Now))
	}
}

// targets returns the nodes that the source may touch.
func (s *faultSource) targets() []*node {
	if s.On == nil {
		return s.engine.nodes[1:]
	}
	nodes := make([]*node, len(s.On))
	for i, id := range s.On {
		nodes[i] = s.engine.nodes[id]
	}
	return nodes
}

// reachesWorkload tells whether the source may touch the workload's links.
func (s *faultSource) reachesWorkload() bool { return s.family.onLinks && s.On == nil }

// full tells whether one more fault would pass a limit.
func (s *faultSource) full(limit int) bool {
	count := 0
	if s.family.takesDown {
		for _, n := range s.targets() {
			count += int(bit(n.process.dead || n.process.paused))
		}
	} else {
		for _, f := range s.engine.active {
			count += int(bit(f.source == s))
		}
	}
	return limit > 0 && count >= limit
}

// injectScripted holds a scripted fault to the workload's own limits, so that moving faults about
// cannot make a failure that the workload has ruled out.
func (e *Engine) injectScripted(scripted *scriptedFault, due int64) {
	scripted.tried = true
	step := scripted.Step
	f := familyOf(step.Name)
	if e.line = step.Line; f == nil || len(step.Targets) == 0 {
		e.misfit("has the fault " + strconv.Quote(step.Name) + ", which does not exist or names no node")
	}
	for _, damage := range step.Damage {
		e.nodesNamed(damage.Node) // which gives up if there is none
	}
	first := e.nodesNamed(step.Targets[0])[0]
	if first == e.nodes[0] && !f.onLinks {
		e.misfit("has the fault " + strconv.Quote(step.Name) + " on the workload's node, which only network faults touch")
	}
	source, ruledOut := &faultSource{engine: e, family: f}, false
	for _, s := range e.sources {
		if s.family != f {
			continue
		}
		covers := slices.Contains(s.targets(), first) || s.reachesWorkload()
		// A cut or clog may be toward the source's node.
		covers = covers || f.onLinks && len(step.Targets) > 1 && slices.Contains(s.targets(), e.nodesNamed(step.Targets[1])[0])
		if covers {
			source = s
		}
		ruledOut = source.Family == ""
		if covers && !s.full(s.AtMost) {
			break
		}
	}
	if !ruledOut && (f.inject == nil || !source.full(source.AtMost)) { // a stall is counted when it strikes
		e.inject(&fault{Step: step, source: source, scripted: scripted}, due)
	}
}

// injectDue injects the first fault that is due by limit, and tells whether there was one.
func (e *Engine) injectDue(limit int64) bool {
	for e.injected = false; !e.injected && e.faultline.Len() > 0 && e.faultline.Next() <= limit; {
		e.faultline.FireNext()
	}
	return e.injected
}

func (e *Engine) inject(f *fault, due int64) {
	if f.source.family.inject == nil {
		e.layAmbush(f)
		return
	}
	e.injected = true
	if due > e.timeline.Now {
		e.moveTo(due)
	}
	if !e.chaosOn { // the run timed out on the way
		return
	}
	e.announce(f)
	if f.undo = f.source.family.inject(e, f); f.undo != nil {
		e.activate(f)
	}
}

// countStrike is called each time that a fault has an effect.
func (e *Engine) countStrike(f *fault) {
	e.log.Fault(f.source.family.counted, 1)
	if f.scripted != nil {
		f.scripted.struck = true
	}
}

func (e *Engine) announce(f *fault) {
	e.trace.Event("fault", "", trace.Text("name", f.Name), trace.Text("on", strings.Join(f.Targets, " ")), trace.Duration("for", int64(f.For)))
}

// activate records a fault that has taken effect, and schedules its end.
func (e *Engine) activate(f *fault) {
	e.record(&f.Step)
	if !f.source.family.countsItself {
		e.countStrike(f)
	}
	e.active = append(e.active, f)
	f.end.Handler = clock.Func(func() { e.undo(f) })
	e.timeline.Schedule(&f.end, clock.Add(e.timeline.Now, int64(f.For)))
}

func (e *Engine) undo(f *fault) {
	e.timeline.Cancel(&f.end)
	e.active = slices.DeleteFunc(e.active, func(other *fault) bool { return other == f })
	e.trace.Event("fault_ended", "", trace.Text("name", f.Name), trace.Text("on", strings.Join(f.Targets, " ")))
	f.undo()
}

// chances says how much the run shows about whether the source can strike. A run with no tries shows a little,
// since a workload may always end before its first fault is due.
func (s *faultSource) chances() int64 {
	const forTheRun = 3
	lacksLinks := s.family.onLinks && len(s.engine.nodes) < 3 && !s.reachesWorkload()
	if len(s.targets()) == 0 || lacksLinks {
		return wire.EnoughChances
	}
	return forTheRun + s.tries
}

// endChaos stops new faults. Those in force run their course.
func (e *Engine) endChaos() {
	for _, s := range e.sources {
		if s.named {
			e.log.Asked(s.family.counted, s.chances())
		}
	}
	for _, f := range e.scriptedFaults {
		f.queued = false
	}
	e.chaosOn, e.kernel.Rough, e.sources, e.faultline = false, false, nil, clock.Timeline{}
}

func (a *api) Calm() {
	e, t := a.enter()
	defer t.leave()
	e.trace.Event("calm", "")
	e.endChaos()
	e.calmed, e.calmedAt = true, e.timeline.Now
	for len(e.active) > 0 {
		e.undo(e.active[0])
	}
	e.cutByHand(bridge.Everyone, bridge.Everyone, false)
	e.kernel.StopLosses()
	for _, n := range e.nodes[1:] {
		if e.resume(n.process); n.process.dead {
			e.bootNode(n)
		}
	}
	e.letOthersRun(t)
}
