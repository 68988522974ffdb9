//go:build linux && (amd64 || arm64)

package engine

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
)

// A run either draws its steps or, when scripted, takes them from the request. Steps are drawn from
// keys of their own and give their goroutine a new key, so a recorded script repeats its run exactly.

type script struct {
	// lanes holds the scripted steps that are yet to run, and scriptedActions all that there were.
	lanes           map[string]*[]*action
	scriptedActions []*action
	scriptedFaults  []*scriptedFault
	// shifts holds, for each call of Chaos and Repeat that has begun, how late that was for the script.
	shifts map[string]time.Duration
	// freeValues holds the scripted values of calls outside any action.
	freeValues []model.Value
	// asked holds the names of the values that a scripted run has asked for.
	asked map[string]bool
	// line is that of the scripted step that is starting.
	line int
	// looseDamage is for power losses outside any step.
	looseDamage damageSite
	// recorded counts the steps logged.
	recorded int
	// recentInt is the last value drawn.
	recentInt int64
	// sites holds whether each Buggify site is on.
	sites map[string]bool
}

// An action is a step of World.Repeat.
type action struct {
	model.Step
	// children are the scripted steps of the Repeat calls inside it.
	children []*action
	// runner is the goroutine that is running it, index its number in the record, and repeats counts
	// the Repeat calls inside it.
	runner  *task
	begun   bool
	index   int
	repeats int
	site    damageSite
}

func (e *Engine) loadScript() {
	if e.request.Scripted {
		e.asked, e.shifts = map[string]bool{}, map[string]time.Duration{}
	}
	for _, step := range e.request.Steps {
		switch step.Kind {
		case model.Draw:
			e.freeValues = append(e.freeValues, step.Values...)
			e.looseDamage.scripted = append(e.looseDamage.scripted, step.Damage...)
		case model.Fault:
			e.loadFault(step)
		default:
			e.loadAction(step)
		}
	}
}

func (e *Engine) loadAction(step model.Step) {
	step.Values = slices.Clone(step.Values) // they are used up
	a := &action{Step: step, site: damageSite{scripted: step.Damage}}
	e.scriptedActions = append(e.scriptedActions, a)
	list := e.lane(step.Lane)
	for range step.Depth {
		if len(*list) == 0 {
			return // its parent has been cut
		}
		list = &(*list)[len(*list)-1].children
	}
	*list = append(*list, a)
}

func (e *Engine) lane(name string) *[]*action {
	if e.lanes == nil {
		e.lanes = map[string]*[]*action{}
	}
	if e.lanes[name] == nil {
		e.lanes[name] = new([]*action)
	}
	return e.lanes[name]
}

// misfit ends a run whose script does not fit the workload.
func (e *Engine) misfit(what string) {
	if e.line > 0 {
		e.giveUp("line " + strconv.Itoa(e.line) + " of the reproducer " + what)
	}
	e.giveUp("the reproducer " + what)
}

// record logs a step, if the request asks for that, and returns its number.
func (e *Engine) record(step *model.Step) int {
	if e.request.Record {
		e.log.Step(step)
	}
	e.recorded++
	return e.recorded - 1
}

// A repeat is one call of World.Repeat.
type repeat struct {
	engine *Engine
	task   *task
	lane   string
	depth  int
	key    uint64
	names  []string
	// script holds its steps, in a scripted run.
	script *[]*action
	// shift is how much later than the script's times its steps are.
	shift time.Duration

	choices draw.Stream
	weights []int
	total   int
	meanGap int64
	// last is the key of the last step.
	last   uint64
	lastAt time.Duration
}

func (a *api) Repeat(most int, names []string, actions []func()) {
	e, t := a.enter()
	if len(names) == 0 && most > 0 {
		e.misuse(t, "World.Repeat was given no actions")
	}
	outer := t.step
	r := e.newRepeat(t, names)
	for left := r.plan(most); left > 0; left-- {
		next := r.next()
		if next == nil {
			break
		}
		r.begin(next)
		choice, _ := slices.BinarySearch(names, next.Name)
		t.leave()
		actions[choice]()
		e.enter()
		next.runner, t.step = nil, outer
	}
	r.end()
	t.leave()
}

func (e *Engine) newRepeat(t *task, names []string) *repeat {
	r := &repeat{engine: e, task: t, names: names}
	if outer := t.step; outer != nil && outer.runner == t {
		r.lane, r.depth, r.key, r.script = outer.Lane, outer.Depth+1, draw.Mix(t.key, 0), &outer.children
		r.shift = e.shifts[model.RepeatCall(r.lane)]
		if outer.repeats++; outer.repeats > 1 {
			r.recordWait() // it tells one inner Repeat's steps from the next's
		}
	} else {
		t.repeats++
		if t != e.workload || t.repeats > 1 {
			r.lane = t.place.String()
		}
		if t.repeats > 1 {
			r.lane += "/" + strconv.Itoa(t.repeats)
		}
		r.key, r.script = draw.Key(2, r.lane), e.lane(r.lane)
		r.shift = e.beginCall(model.RepeatCall(r.lane))
	}
	r.choices = e.draws.Stream(r.key)
	return r
}

// plan draws the character of this Repeat, and returns how many steps it may take.
func (r *repeat) plan(most int) int {
	if most <= 0 {
		return 0
	}
	count := most
	if r.choices.OneIn(2) {
		count = 1 + r.choices.Below(most)
	}
	r.meanGap = int64(draw.Pick(&r.choices, 3, 10, 30, 100, 300) * int(time.Millisecond))
	// Some bugs need one action to be rare or absent, which even weights would never give.
	even := r.choices.OneIn(2)
	for i := range r.names {
		weight := draw.Pick(&r.choices, 0, 1, 2, 2, 4, 4, 8, 16)
		if even || r.total+weight == 0 && i == len(r.names)-1 {
			weight = 1
		}
		r.weights, r.total = append(r.weights, weight), r.total+weight
	}
	if r.engine.request.Scripted {
		return most
	}
	return count
}

// next returns the next step, or nil.
func (r *repeat) next() *action {
	e := r.engine
	if !e.request.Scripted {
		return r.drawStep()
	}
	for len(*r.script) > 0 {
		next := (*r.script)[0]
		_, known := slices.BinarySearch(r.names, next.Name)
		switch {
		case next.Kind == model.Wait && r.depth > 0:
			return nil
		case next.Kind == model.Wait:
			r.waitUntil(next.At)
			*r.script = (*r.script)[1:]
		case known:
			r.drawStep() // so that the segments of the noise change where they did
			*r.script = (*r.script)[1:]
			return next
		case r.depth > 0: // it belongs to a later Repeat of the same action
			return nil
		default:
			e.line = next.Line
			e.misfit("names the action " + strconv.Quote(next.Name) + ", which no longer exists; the workload has " + strings.Join(r.names, ", "))
		}
	}
	return nil
}

func (r *repeat) drawStep() *action {
	// A step with no gap is dated a little early, and so starts at once.
	now := r.engine.trace.Elapsed()
	at := now.Truncate(time.Microsecond)
	if gap := r.choices.Exponential(r.meanGap); !r.choices.OneIn(4) {
		at = (now + time.Duration(gap) + time.Millisecond).Truncate(time.Millisecond)
	}
	choice := 0
	for pick := r.choices.Below(r.total); pick >= r.weights[choice]; choice++ {
		pick -= r.weights[choice]
	}
	return &action{Step: model.Step{At: at, Name: r.names[choice]}}
}

func (r *repeat) begin(a *action) {
	e, t := r.engine, r.task
	r.waitUntil(a.At)
	if a.At != r.lastAt || r.last == 0 {
		r.last, r.lastAt = draw.Mix(r.key, uint64(a.At)), a.At
	}
	r.last = draw.Key(r.last, a.Name)
	t.restart(r.last)
	a.Lane, a.Depth, a.runner, t.step = r.lane, r.depth, t, a
	a.begun = true
	a.index = e.record(&model.Step{At: a.At, Lane: a.Lane, Depth: a.Depth, Name: a.Name})
	if r.lane == "" {
		e.trace.Event("action", t.process.node.name, trace.Text("name", a.Name))
	} else {
		e.trace.Event("action", t.process.node.name, trace.Text("name", a.Name), trace.Text("lane", r.lane))
	}
	e.aimFaults()
}

func (r *repeat) end() {
	e := r.engine
	switch {
	case r.depth > 0:
		if len(*r.script) > 0 && (*r.script)[0].Kind == model.Wait {
			*r.script = (*r.script)[1:]
		}
	case e.chaosOn:
		for _, left := range *r.script {
			if left.Kind == model.Wait {
				r.waitUntil(left.At)
			}
		}
		r.recordWait()
	}
	r.task.restart(draw.Mix(r.key, 1))
}

func (r *repeat) waitUntil(at time.Duration) {
	r.task.gap = &model.Step{Kind: model.Wait, At: at, Lane: r.lane}
	r.task.sleepUntil(clock.Add(r.engine.start, int64(at+r.shift)))
	r.task.gap = nil
}

// recordGaps is called as a run fails. Without these steps, a Repeat that was between two actions
// would return too soon from the script.
func (e *Engine) recordGaps() {
	e.eachTask(func(t *task) {
		if t.gap != nil {
			e.record(t.gap)
		}
	})
}

func (r *repeat) recordWait() {
	r.engine.record(&model.Step{Kind: model.Wait, At: max(0, r.engine.trace.Elapsed().Truncate(time.Microsecond)-r.shift), Lane: r.lane, Depth: r.depth})
}

// restart gives a task a new key, and makes it forget what it drew from the old one.
func (t *task) restart(key uint64) {
	t.rekey(key)
	e := t.engine
	t.points, e.turnStart = e.pointsOf(t), e.counter.Points
	t.budget, t.calm, t.solo, t.priority, t.keyed = 0, 0, 0, 0, t.children
	e.setLimit(t)
}
