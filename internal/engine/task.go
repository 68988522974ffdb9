//go:build linux && (amd64 || arm64)

package engine

import (
	"slices"
	"strconv"
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
	"github.com/seedsweep/seedsweep/internal/model"
)

// tasks is the engine's record of goroutines.
type tasks struct {
	main *task
	// current has the turn. Between turns it is the task that had it last.
	current *task
	// next is the origin of the goroutine that the engine itself is starting, and spawned that goroutine.
	next    *origin
	spawned *task
	// adopter is the process of the next goroutine, if not its parent's.
	adopter *process
	created int
	// names counts the uses of each name given to a goroutine.
	names map[string]int
}

type taskState uint8

const (
	hasTurn taskState = iota
	runnable
	blocked
	// held is runnable but for being dead, paused or stalled.
	held
	ended
)

// A task is a goroutine.
type task struct {
	rt.G   // first, for taskOf
	engine *Engine
	// id counts from 1 in order of creation.
	id      int
	place   *place
	process *process
	// older and newer link the tasks of a process.
	older, newer *task
	state        taskState
	// waitsOn says what the task waits for, if it blocked in the engine.
	waitsOn string
	// fromBoot marks what package initialisation left running, and internal the engine's own goroutines.
	fromBoot, internal bool
	// checks marks a goroutine that runs invariants.
	checks bool
	// attempt is the latest that it has made at one.
	attempt *attempt

	// key keys the task's draws. Each action gives it a new one; birthKey is its first.
	key, birthKey  uint64
	random         [rt.ForIdentity]draw.Stream
	values, timing draw.Stream
	// children counts the goroutines and timers that it has started, keyed of them under earlier keys.
	children, keyed uint64
	identities      uint64
	asideAt, asides uint64

	turn
	lockUse
	loanUse
	// stalled is set while a Stalls fault holds this task back.
	stalled bool
	alarm   clock.Event
	// wakesAt is when its time.Sleep ends, by its node's monotonic clock.
	wakesAt int64
	thread  kernel.Thread

	// step is the action that the task works for, if any, and repeats counts its calls of Repeat.
	step    *action
	repeats int
	// gap is the wait that its Repeat is in, if any.
	gap *model.Step
	// job is set if sim.Go or Node.Do started the task.
	job *job
	// subtest is the name, below the requested test's, of the subtest that it works for, if any.
	subtest string
	// said is what the task last logged to a testing.T.
	said said
}

func taskOf(g *rt.G) *task { return (*task)(unsafe.Pointer(g)) }

// A place is a goroutine's place in the family tree, which names it the same way under every seed.
type place struct {
	parent *place
	index  uint64
	depth  int
	// earlier counts the goroutines that the same timer has started before.
	earlier int
	// name, if set, stands for the whole path.
	name string
	key  uint64
}

// maxDepth keeps a chain of goroutines, each starting the next, from making names without end.
const maxDepth = 8

// String gives, say, "test.2.1" for the first child of the test's second.
func (p *place) String() string {
	switch {
	case p.name != "":
		return p.name
	case p.parent == nil:
		return "g" + strconv.FormatUint(p.key>>32, 16)
	}
	name := p.parent.String() + "." + strconv.FormatUint(p.index, 10)
	if p.earlier > 0 {
		name += "#" + strconv.Itoa(p.earlier+1)
	}
	return name
}

// An origin is what a goroutine inherits.
type origin struct {
	process *process
	key     uint64
	// A goroutine has a name, or is child number index of parent.
	name     string
	parent   *place
	index    uint64
	earlier  int
	step     *action
	subtest  string
	fromBoot bool
	dead     bool
}

// childOrigin returns the origin of the next goroutine or timer that t starts.
func (t *task) childOrigin() origin {
	t.children++
	return origin{
		process: t.process, key: draw.Mix(t.key, t.children-t.keyed), parent: t.place, index: t.children,
		step: t.step, subtest: t.subtest, fromBoot: t.fromBoot && (t != t.engine.main || !t.engine.booted), dead: t.Dead,
	}
}

// named returns an origin that depends on a name alone. A name used before gets a number.
func (e *Engine) named(name string, p *process) origin {
	if e.names == nil {
		e.names = map[string]int{}
	}
	e.names[name]++
	if uses := e.names[name]; uses > 1 {
		name += "#" + strconv.Itoa(uses)
	}
	return origin{process: p, name: name, key: draw.Key(0, name)}
}

func (e *Engine) newTask(o origin) *task {
	e.created++
	t := &task{engine: e, id: e.created, process: o.process, step: o.step, subtest: o.subtest, fromBoot: o.fromBoot, birthKey: o.key, state: blocked}
	t.place = &place{name: o.name, index: o.index, earlier: o.earlier, key: o.key}
	if o.parent != nil && o.parent.depth < maxDepth {
		t.place.parent, t.place.depth = o.parent, o.parent.depth+1
	}
	t.rekey(o.key)
	t.alarm.Handler, t.Subjects[0] = t, unsafe.Pointer(o.process.node)
	t.holds = t.holdsSpace[:0]
	t.thread = kernel.Thread{Process: o.process.kernel, Call: &t.Call, Waker: t, Random: &t.random[rt.ForProgram], Timing: &t.timing}
	t.Dead = o.dead || o.process.dead
	t.thread.CutOff = t.Dead
	o.process.adopt(t)
	return t
}

// rekey starts the task's draws afresh from a key.
func (t *task) rekey(key uint64) {
	draws := &t.engine.draws
	t.key = key
	for use := range t.random {
		t.random[use] = draws.Stream(key + uint64(use+1)<<56)
	}
	t.timing = draws.Stream(key + 7<<56)
	t.values = draws.Stream(key + 8<<56)
	t.schedule = draws.Stream(key + 9<<56)
}

// Spawned implements rt.Engine.
func (e *Engine) Spawned() *rt.G {
	if e.next != nil {
		e.spawned = e.newTask(*e.next)
		return &e.spawned.G
	}
	o := e.current.childOrigin()
	if e.adopter != nil {
		o.process, e.adopter = e.adopter, nil
	}
	return &e.newTask(o).G
}

// spawn starts a goroutine on the engine's behalf. The caller is muted or between turns.
func (e *Engine) spawn(o *origin, f func()) *task {
	e.next = o
	go f()
	t := e.spawned
	e.next, e.spawned = nil, nil
	return t
}

// Wake makes a task that blocked in the engine runnable.
func (t *task) Wake() {
	if t.state == blocked && t.waitsOn != "" {
		t.engine.Ready(&t.G)
	}
}

// Fire ends the task's sleep, unless its node's clock has slowed meanwhile.
func (t *task) Fire() {
	timeline, c := &t.engine.timeline, &t.process.node.machine.Clock
	if left := t.wakesAt - c.Monotonic(timeline.Now); left > 0 {
		timeline.Schedule(&t.alarm, c.After(timeline.Now, left))
		return
	}
	t.wakesAt = 0
	t.Wake()
}

// block gives up the turn until Wake. Only the task itself calls it.
func (t *task) block(on string) {
	t.waitsOn = on
	t.engine.runtime.Block()
}

// sleepUntil blocks until a true time.
func (t *task) sleepUntil(at int64) {
	if at > t.engine.timeline.Now {
		t.engine.timeline.Schedule(&t.alarm, at)
		t.block("sleep")
	}
}

// freeze stops the calling task for good.
func (t *task) freeze() {
	t.engine.kill(t)
	t.stuck = true
	for {
		t.engine.runtime.Yield()
	}
}

// restrained tells whether the task may run only to free a lock.
func (t *task) restrained() bool { return t.Dead || t.stalled || t.process.paused }

// kill stops a task where it is. Its deferred calls never run. See locks for what becomes of its locks.
func (e *Engine) kill(t *task) {
	if t.Dead || t.state == ended {
		return
	}
	t.Dead = true
	t.thread.Abandon()
	if t.state == blocked && t.waitsOn == "" {
		e.runtime.Abandon(&t.G)
	}
	e.timeline.Cancel(&t.alarm)
	e.lockNews = true
	if t.job != nil {
		t.job.end(aborted)
	}
}

func (e *Engine) exited(t *task) {
	t.state = ended
	t.process.disown(t)
	t.holds = nil
	e.burst = 0
	if t.job != nil {
		t.job.end(returned)
	}
	if t == t.process.booter {
		t.process.bootReturned()
	}
}

// eachTask visits every goroutine that is not dead, node by node and oldest first.
func (e *Engine) eachTask(visit func(*task)) {
	for _, n := range e.nodes {
		for t := n.process.oldest; t != nil; t = t.newer {
			if !t.Dead {
				visit(t)
			}
		}
	}
}

// A waitList holds tasks that are blocked until something happens.
type waitList []*task

func (w *waitList) wait(t *task, on string) {
	*w = append(*w, t)
	t.block(on)
}

func (w *waitList) remove(t *task) {
	*w = slices.DeleteFunc(*w, func(other *task) bool { return other == t })
}

// wakeAll tells whether anyone was waiting.
func (w *waitList) wakeAll() bool {
	waiters := *w
	for _, t := range waiters {
		t.Wake()
	}
	*w = waiters[:0]
	return len(waiters) > 0
}
