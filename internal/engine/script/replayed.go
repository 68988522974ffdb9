//go:build linux && (amd64 || arm64)

package script

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// replayed is the source that takes its steps from a request.
//
// Their times count from the calls of Chaos and Repeat, so that a slower boot or one more sleep before those
// moves the steps along. An action follows its own Repeat, and a fault the last call that began before it.
type replayed struct {
	script  *Script
	request *wire.Request
	// lanes holds each caller's steps that are yet to run, and all holds every action.
	lanes  map[string]*queue
	all    []*Action
	faults []*replayedFault
	// shifts holds, for each call of Chaos and Repeat that has begun, how late that was for the script.
	shifts map[string]time.Duration
	// values holds those of calls outside any action.
	values []model.Value
	// damages holds every damage line.
	damages []*scriptedDamage
	// tied holds the faults that are due, and wait for what they are to interrupt.
	tied   []*tiedFault
	recent recent
}

// A queue holds the steps of a Repeat that are yet to run.
type queue []queued

// A queued step is an action, or if that is nil, a wait.
type queued struct {
	action *Action
	at     time.Duration
}

type replayedFault struct {
	model.Fault
	// index is its place in the script.
	index int
	// follows is the call that its time counts from.
	follows string
	event   clock.Event
	damage  []*scriptedDamage
	// scheduled is set once it has been given its time, tried once it has come due, and struck if it took effect.
	scheduled, tried, struck bool
}

func newReplayed(s *Script, request *wire.Request) *replayed {
	r := &replayed{script: s, request: request, shifts: map[string]time.Duration{}}
	for i, step := range request.Steps {
		switch step := step.(type) {
		case model.Draw:
			r.values = append(r.values, step.Value)
		case model.Loss:
			s.loose.scripted = append(s.loose.scripted, r.loadDamage(step.Damage, 0)...)
		case model.Fault:
			r.loadFault(i, step)
		case model.Wait:
			r.enqueue(step.Lane, queued{at: step.At})
		case model.Action:
			a := &Action{Action: step, site: damageSite{scripted: r.loadDamage(step.Damage, step.Line)}, given: step.Values}
			a.Values = slices.Clone(a.given) // they are used up
			r.all = append(r.all, a)
			r.enqueue(step.Lane, queued{action: a})
		}
	}
	return r
}

func (r *replayed) enqueue(lane model.Lane, step queued) {
	q := r.lane(lane.Caller)
	for range lane.Depth {
		if len(*q) == 0 || (*q)[len(*q)-1].action == nil {
			return // its parent has been cut
		}
		q = &(*q)[len(*q)-1].action.children
	}
	*q = append(*q, step)
}

func (r *replayed) lane(caller string) *queue {
	if r.lanes == nil {
		r.lanes = map[string]*queue{}
	}
	if r.lanes[caller] == nil {
		r.lanes[caller] = new(queue)
	}
	return r.lanes[caller]
}

func (r *replayed) loadFault(index int, step model.Fault) {
	f := &replayedFault{Fault: step, index: index, follows: model.ChaosCall(1), damage: r.loadDamage(step.Damage, step.Line)}
	for _, start := range r.request.Starts {
		if start.At < step.At {
			f.follows = start.Call
		}
	}
	r.faults = append(r.faults, f)
}

func (r *replayed) loadDamage(damages []model.Damage, line int) (loaded []*scriptedDamage) {
	for _, d := range damages {
		loaded = append(loaded, &scriptedDamage{Damage: d, line: line})
	}
	r.damages = append(r.damages, loaded...)
	return loaded
}

// DrawsFaults is true only where segments of the noise depend on the count of draws, and faults add to that.
func (r *replayed) DrawsFaults() bool { return len(r.request.Noise) > 1 && !r.request.Noise.Harsh() }

func (r *replayed) KeepsDrawn() bool { return false }

func (r *replayed) begin(call string, now time.Duration) (shift time.Duration) {
	if i := slices.IndexFunc(r.request.Starts, func(s model.Start) bool { return s.Call == call }); i >= 0 {
		shift = now - r.request.Starts[i].At
	}
	if call == model.ChaosCall(1) {
		r.recent.since = now
	}
	r.shifts[call] = shift
	r.scheduleFaults()
	return shift
}

// scheduleFaults schedules those whose calls have begun.
func (r *replayed) scheduleFaults() {
	injector := r.script.run.Injector
	for _, f := range r.faults {
		shift, begun := r.shifts[f.follows]
		if !injector.On() || !begun || f.event.Scheduled() || f.tried {
			continue
		}
		due := clock.Add(r.script.run.Start, int64(f.At+shift))
		f.event.Handler = clock.Func(func() {
			f.tried = true
			r.cast(f)
			if !r.tie(f) {
				r.strike(f, due)
			}
		})
		injector.Schedule(&f.event, due)
		f.scheduled = true
	}
}

func (r *replayed) strike(f *replayedFault, at int64) {
	r.reportMet(f, time.Duration(at-r.script.run.Start))
	r.script.run.Injector.Replay(f.Fault, at, &f.struck)
}

func (r *replayed) actions(repeat *Repeat, _, most int) actionSource {
	if repeat.outer != nil {
		return &replayedActions{r, repeat, &repeat.outer.children, most}
	}
	return &replayedActions{r, repeat, r.lane(repeat.lane.Caller), most}
}

type replayedActions struct {
	source *replayed
	repeat *Repeat
	queue  *queue
	left   int
}

func (ra *replayedActions) next() *Action {
	r, q := ra.repeat, ra.queue
	for ra.left > 0 && len(*q) > 0 {
		head := (*q)[0]
		switch {
		case head.action != nil && slices.Contains(r.names, head.action.Name):
			r.draw()
			*q = (*q)[1:]
			ra.left--
			return head.action
		case r.outer != nil: // what follows belongs to a later Repeat of the same action
			return nil
		case head.action == nil:
			r.waitUntil(head.at)
			*q = (*q)[1:]
		default:
			r.script.Misfit(head.action.Line, "names the action "+strconv.Quote(head.action.Name)+", which no longer exists; the workload has "+strings.Join(r.names, ", "))
		}
	}
	return nil
}

func (ra *replayedActions) end(waits bool) {
	q := ra.queue
	if ra.repeat.outer != nil && len(*q) > 0 && (*q)[0].action == nil {
		*q = (*q)[1:]
	}
	for _, step := range *q {
		if waits && step.action == nil {
			ra.repeat.waitUntil(step.at)
		}
	}
	if waits {
		ra.source.reportUnfinished(ra.repeat.shift)
	}
}

func (r *replayed) value(a *Action, v model.Value) int64 {
	values := &r.values
	if a != nil {
		values = &a.Values
	}
	i := slices.IndexFunc(*values, func(scripted model.Value) bool { return scripted.Name == v.Name })
	if i < 0 {
		return nearest(0, v.Lo, v.Hi)
	}
	wanted := (*values)[i].Value
	copy((*values)[1:], (*values)[:i]) // i is nearly always zero, so this is quick in a long list
	*values = (*values)[1:]
	if wanted < v.Lo || wanted > v.Hi {
		r.unused("the value "+strconv.Quote(v.Name)+" cannot be "+strconv.FormatInt(wanted, 10), 0)
		r.unusedValue(a, v.Name)
	}
	return nearest(wanted, v.Lo, v.Hi)
}

func (r *replayed) damage(m *kernel.Machine, _ disk.Plan, scripted []*scriptedDamage) []disk.Loss {
	var damages []model.Damage
	for _, d := range scripted {
		damages = append(damages, d.Damage)
	}
	if slices.ContainsFunc(damages, func(d model.Damage) bool { return d.Kind == model.AllDamage }) {
		for _, d := range scripted {
			d.met, d.fit = true, disk.Fits
		}
		return m.LoseUnsynced(disk.Everything())
	}
	plan, fits := disk.Check(damages)
	losses := m.LoseUnsynced(plan)
	for i, d := range scripted {
		d.met, d.fit = true, fits[i]
		// A path may be there only for a while, as the changes to directories are undone.
		if slices.ContainsFunc(losses, func(l disk.Loss) bool { return l.Path == d.Path && l.Kind == d.Kind }) {
			d.fit = disk.Fits
		}
	}
	return losses
}

func (r *replayed) crashDamage(struck *bool) []*scriptedDamage {
	i := slices.IndexFunc(r.faults, func(f *replayedFault) bool { return &f.struck == struck })
	return r.faults[i].damage
}
