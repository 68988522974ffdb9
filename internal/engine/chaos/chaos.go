//go:build linux && (amd64 || arm64)

package chaos

import (
	"slices"
	"strconv"
	"strings"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A Script is where a run's steps come from, and where they are recorded.
type Script interface {
	// DrawsFaults tells whether faults are to be drawn at all, and KeepsDrawn whether those are injected.
	DrawsFaults() bool
	KeepsDrawn() bool
	// Record is told of each fault that takes effect.
	Record(model.Step) int
	// PowerLoss damages the disk of a machine that a fault has crashed, and returns the damage.
	// struck is what Replay was given with the fault, or nil.
	PowerLoss(m *kernel.Machine, f *model.Fault, struck *bool) []model.Damage
	// Misfit ends a run because a line of its reproducer does not fit the workload.
	Misfit(line int, problem string)
	// Busiest names the server that has lately sent the most to the others. It is empty if none has sent any.
	Busiest() string
}

// A Run is what chaos needs of the run that it is in.
type Run struct {
	Timeline *clock.Timeline
	// MoveTo moves the timeline forward, which may end the run and with it the chaos.
	MoveTo func(at int64)
	Draws  *draw.Source
	Trace  *trace.Recorder
	Log    *wire.Log
	Kernel *kernel.Kernel
	Script Script
	// Audit has a script's faults report parameters that are out of range, and the places near their own.
	Audit bool
	// Harsh is the recipe's.
	Harsh bool
}

// A Chaos is the faults of a run.
type Chaos struct {
	timeline *clock.Timeline
	moveTo   func(at int64)
	draws    *draw.Source
	trace    *trace.Recorder
	log      *wire.Log
	kernel   *kernel.Kernel
	script   Script
	audit    bool
	temper   temper
	progress progress
	// start is when the run began.
	start int64

	// servers are the nodes that are no clients.
	nodes, servers []*node
	on             bool
	sources        []*source
	faultline      clock.Timeline
	active         []*fault
	// injected is set by a faultline event that did inject one.
	injected bool
	futile   int
	// flapping counts the faults that have a second event on the timeline.
	flapping int
	calls    uint64
}

// A fault is one that has been injected and not undone.
type fault struct {
	model.Fault
	source *source
	// struck, if not nil, is set once the fault has had an effect.
	struck *bool
	undo   func()
	end    clock.Event
	endsAt int64
	// links is what a fault of the network does to them.
	links linkChange
}

// Begin starts a run at the timeline's present.
func (c *Chaos) Begin(r Run) {
	c.timeline, c.moveTo, c.draws, c.trace = r.Timeline, r.MoveTo, r.Draws, r.Trace
	c.log, c.kernel, c.script, c.audit = r.Log, r.Kernel, r.Script, r.Audit
	c.start = r.Timeline.Now
	if r.Harsh {
		c.temper = drawTemper(r.Draws)
	}
}

// On tells whether faults may strike.
func (c *Chaos) On() bool { return c.on }

// HasNode tells whether a script may name a node.
func (c *Chaos) HasNode(name string) bool {
	return slices.ContainsFunc(c.nodes, func(n *node) bool { return strings.EqualFold(n.machine.Host(), name) })
}

// Start is World.Chaos. It returns the name of the call, or else what is wrong with the faults.
func (c *Chaos) Start(faults []bridge.Fault) (call, problem string) {
	c.calls++
	c.progress = progress{}
	stream := c.draws.Stream(draw.Mix(draw.Key(0, "chaos"), c.calls))
	named, odds := len(faults) > 0, 3
	if !named {
		odds = 2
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
			return "", "a setting of " + f.Family + " is negative"
		}
		s := &source{chaos: c, Fault: f, named: named}
		s.family = findFamily(func(family *family) bool { return family.name == f.Family })
		if s.family == nil {
			return "", strconv.Quote(f.Family) + " is no family of faults"
		}
		key := c.calls<<32 + uint64(i)
		s.stream, s.workloadSide = c.streamOf(draw.Key(key, f.Family)), c.streamOf(draw.Key(key, "workload"))
		s.places = c.streamOf(draw.Key(key, "places"))
		s.configure(stream.Below(4) < odds || i == sure || c.temper.everyFamily)
		c.sources = append(c.sources, s)
		c.log.Fault(s.family.counted, 0)
	}
	c.on, c.kernel.Rough, c.futile = true, true, 0
	return model.ChaosCall(int(c.calls)), ""
}

// Stop rules out new faults. Those in force run their course.
func (c *Chaos) Stop() {
	for _, s := range c.sources {
		if s.named {
			c.log.Asked(s.family.counted, s.chances())
		}
	}
	for _, n := range c.nodes {
		n.ClearBreakpoints()
	}
	if c.on {
		c.on, c.kernel.Rough, c.sources = false, false, nil
		c.faultline.CancelAll(func(clock.Handler) bool { return true })
	}
}

// Schedule puts an event among the faults, to call Replay. Stop cancels it.
func (c *Chaos) Schedule(e *clock.Event, at int64) { c.faultline.Schedule(e, at) }

// Replay injects a fault of a script, and sets struck once that has had an effect. It holds the fault to the
// workload's own limits, so that moving faults about cannot make a failure that the workload has ruled out.
func (c *Chaos) Replay(step model.Fault, due int64, struck *bool) {
	f := findFamily(func(f *family) bool { return slices.Contains(f.kinds, step.Kind) })
	if f == nil || len(step.Nodes) == 0 {
		c.script.Misfit(step.Line, "has the fault "+strconv.Quote(string(step.Kind))+", which does not exist or names no node")
	}
	for _, damage := range step.Damage {
		c.nodesNamed(&step, damage.Node)
	}
	first := c.firstNode(&step)
	if first == c.nodes[0] && !f.onLinks && !f.onClients {
		c.script.Misfit(step.Line, "has the fault "+strconv.Quote(string(step.Kind))+" on the workload's node, which only network faults touch")
	}
	from, ruledOut := &source{chaos: c, family: f}, false
	for _, s := range c.sources {
		if s.family != f {
			continue
		}
		covers := slices.Contains(s.targets(), first) || s.reachesClients()
		// A cut or clog may be toward the source's node.
		covers = covers || f.onLinks && len(step.Peers) > 0 && slices.Contains(s.targets(), c.nodesNamed(&step, step.Peers...)[0])
		if covers {
			from = s
		}
		ruledOut = from.Family == ""
		if covers && !s.full(s.AtMost) {
			break
		}
	}
	if !ruledOut && (needsPlace(&step) || !from.full(from.AtMost)) { // one with a place is counted when it strikes
		c.inject(&fault{Fault: step, source: from, struck: struck}, due)
	}
}

// InjectDue injects the first fault that is due by limit, and tells whether there was one.
func (c *Chaos) InjectDue(limit int64) bool {
	c.injected = false
	for !c.injected && c.faultline.Len() > 0 && c.faultline.Next() <= limit {
		c.faultline.FireNext()
	}
	return c.injected
}

func needsPlace(f *model.Fault) bool { return f.Kind == model.Stall || f.Place != "" }

func (c *Chaos) inject(f *fault, due int64) {
	if needsPlace(&f.Fault) {
		c.awaitPlace(f)
		return
	}
	c.injected = true
	if due > c.timeline.Now {
		c.moveTo(due)
	}
	if !c.on { // the run timed out on the way
		return
	}
	c.begin(f)
}

func (c *Chaos) begin(f *fault) {
	c.announce(f)
	f.undo = f.source.family.inject(c, f)
	if f.undo != nil {
		c.activate(f)
	}
}

// countStrike is called each time that a fault has an effect.
func (c *Chaos) countStrike(f *fault) {
	c.log.Fault(f.source.family.counted, 1)
	if f.struck != nil {
		*f.struck = true
	}
	c.followUp(f)
	c.awaitNewcomer(f)
}

func (f *fault) details() (name, on trace.Detail) {
	return trace.Text("name", string(f.Kind)), trace.Text("on", strings.Join(f.Targets(), " "))
}

func (c *Chaos) announce(f *fault) {
	name, on := f.details()
	c.trace.Struck(string(f.Kind), f.Place)
	c.trace.Event("fault", "", name, on, trace.Duration("for", int64(f.For)))
}

// activate records a fault that has taken effect, and schedules its end.
func (c *Chaos) activate(f *fault) {
	f.ForIsSet = f.source.For != 0
	c.script.Record(f.Fault)
	if !f.source.family.countsItself {
		c.countStrike(f)
	}
	c.active = append(c.active, f)
	f.end.Handler = clock.Func(func() { c.undo(f) })
	f.endsAt = clock.Add(c.timeline.Now, int64(f.For))
	c.timeline.Schedule(&f.end, f.endsAt)
}

func (c *Chaos) undo(f *fault) {
	c.timeline.Cancel(&f.end)
	c.active = slices.DeleteFunc(c.active, func(other *fault) bool { return other == f })
	name, on := f.details()
	c.trace.Event("fault_ended", "", name, on)
	f.undo()
	f.source.beginRest()
}

// argument returns the value of one of a fault's parameters, brought into a range, or the fallback if it has none.
func (f *fault) argument(p model.Parameter, fallback, lo, hi int64) int64 {
	a := &f.Parameters[p]
	if !a.Given {
		return fallback
	}
	if c := f.source.chaos; c.audit && f.Line > 0 && (a.Value < lo || a.Value > hi) {
		c.log.Unused("the parameter " + strconv.Quote(p.String()) + " of line " + strconv.Itoa(f.Line) + " cannot be " + strconv.FormatInt(a.Value, 10))
	}
	a.Value, a.Lo, a.Hi = min(max(a.Value, lo), hi), lo, hi
	return a.Value
}
