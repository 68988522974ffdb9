package sched

import (
	"slices"
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
)

// tasks is the record of goroutines.
type tasks struct {
	Main *Task
	// Current has the turn. Between turns it is the task that had it last.
	Current   *Task
	processes []*Process
	// next is the origin of the goroutine that Spawn or a timer is starting, and spawned that goroutine.
	next    *Origin
	spawned *Task
	// adopter is the process of the next goroutine, if not its parent's.
	adopter *Process
	created int
	// names counts the uses of each name given to a goroutine.
	names                map[string]int
	booted, detectsRaces bool
}

type taskState uint8

const (
	hasTurn taskState = iota
	runnable
	blocked
	// held is runnable but for being suspended.
	held
	ended
)

// A Task is a goroutine.
type Task struct {
	rt.G    // first, for TaskOf
	Process *Process
	// Scope is the owner's own, and is passed on to the goroutines that the task starts.
	Scope any
	// WaitsOn says what the task waits for, if it has blocked outside the runtime.
	WaitsOn string
	// FromBoot marks what package initialisation left running, and Internal the simulator's own goroutines.
	FromBoot, Internal bool
	// An Observer runs before all others, is never preempted, and is left out of Scheduler.Turns.
	Observer bool
	// Unpreemptible keeps the turn until it blocks, or has been busy for long.
	Unpreemptible bool
	// Turns counts those that it has had.
	Turns uint64
	// Alarm wakes it.
	Alarm clock.Event
	// Random, Values and Timing are its draws: for the runtime, for package sim and for the kernel.
	Random         [rt.ForIdentity]draw.Stream
	Values, Timing draw.Stream

	scheduler *Scheduler
	// id counts from 1 in order of creation.
	id      int
	lineage *lineage
	// native is set if a go statement of its own process started it.
	native bool
	// job is set if someone may wait for it.
	job *Job
	// older and newer link the tasks of a process.
	older, newer *Task
	state        taskState
	// stopped is set while a breakpoint or a hold keeps it back.
	stopped bool
	// wakesAt is when its time.Sleep ends, by its process's monotonic clock.
	wakesAt int64

	// key keys the task's draws, and birthKey is its first.
	key, birthKey uint64
	// children counts the goroutines and timers that it has started, keyed of them under earlier keys.
	children, keyed uint64
	identities      uint64
	asideAt, asides uint64

	turn
	lockUse
}

// TaskOf returns the task that a goroutine is.
func TaskOf(g *rt.G) *Task { return (*Task)(unsafe.Pointer(g)) }

func (s *Scheduler) newTask(o Origin) *Task {
	s.created++
	dead := o.dead || o.Process.Dead
	t := s.owner.NewTask(o.Process, dead)
	t.scheduler, t.id, t.state, t.Dead = s, s.created, blocked, dead
	t.Process, t.Scope, t.FromBoot, t.birthKey = o.Process, o.scope, o.FromBoot, o.Key
	t.lineage = o.newLineage()
	t.seed(o.Key)
	t.Alarm.Handler, t.Subjects[0] = t, o.Process.Subject
	t.holds = t.holdsSpace[:0]
	o.Process.adopt(t)
	return t
}

// Spawned implements rt.Scheduler.
func (s *Scheduler) Spawned() *rt.G {
	if s.next != nil {
		s.spawned = s.newTask(*s.next)
		return &s.spawned.G
	}
	o := s.Current.ChildOrigin()
	if s.adopter != nil {
		o.Process, s.adopter = s.adopter, nil
	}
	t := s.newTask(o)
	t.native = t.Process == s.Current.Process
	return &t.G
}

// Spawn starts a goroutine on the simulator's behalf. The caller is muted or between turns.
func (s *Scheduler) Spawn(o Origin, f func()) *Task {
	s.next = &o
	go f()
	t := s.spawned
	s.next, s.spawned = nil, nil
	return t
}

// seed starts the task's draws afresh from a key.
func (t *Task) seed(key uint64) {
	draws := t.scheduler.draws
	t.key = key
	for use := range t.Random {
		t.Random[use] = draws.Stream(key + uint64(use+1)<<56)
	}
	t.Timing = draws.Stream(key + 7<<56)
	t.Values = draws.Stream(key + 8<<56)
	t.schedule = draws.Stream(key + 9<<56)
}

// Key returns the key of the task's draws.
func (t *Task) Key() uint64 { return t.key }

// Rekey gives the current task a new key, and makes it forget what it drew from the old one.
func (t *Task) Rekey(key uint64) {
	s := t.scheduler
	t.seed(key)
	t.points, s.turnStart = s.pointsOf(t), s.counter.Points
	t.budget, t.untilLag, t.soloUntilLag, t.priority, t.keyed = 0, 0, 0, 0, t.children
	s.setLimit(t)
}

// Random implements rt.Scheduler.
func (s *Scheduler) Random(g *rt.G, use rt.Use) uint64 {
	t := TaskOf(g)
	switch {
	case use == rt.ForIdentity:
		t.identities++
		return draw.Mix(t.birthKey, t.identities)
	case t.Quiet > 0:
		// Counting from the last scheduling point keeps one muted stretch from disturbing the next.
		if at := s.pointsOf(t); t.asideAt != at {
			t.asideAt, t.asides = at, 0
		}
		t.asides++
		return s.draws.Aside(draw.Mix(draw.Mix(t.key, t.asideAt), t.asides))
	}
	return t.Random[use].Bits()
}

// Enter mutes the current task until Leave. A dead one, running only to free a lock, gets no further.
func (s *Scheduler) Enter() *Task {
	t := s.Current
	t.Quiet++
	if t.Dead {
		t.Freeze()
	}
	return t
}

// Leave also stops a task that has just ended or paused its own process.
func (t *Task) Leave() {
	t.Quiet--
	if t.Suspended() && !t.unlocking {
		t.scheduler.runtime.Yield()
	}
}

// Wake makes a task runnable that has blocked outside the runtime.
func (t *Task) Wake() {
	if t.state == blocked && t.WaitsOn != "" {
		t.scheduler.Ready(&t.G)
	}
}

// Fire ends the task's sleep, unless its clock has slowed meanwhile.
func (t *Task) Fire() {
	timeline, c := &t.scheduler.Timeline, t.Process.Clock
	if left := t.wakesAt - c.Monotonic(timeline.Now); left > 0 {
		timeline.Schedule(&t.Alarm, c.After(timeline.Now, left))
		return
	}
	t.wakesAt = 0
	t.Wake()
}

// Block gives up the turn until Wake. Only the task itself calls it.
func (t *Task) Block(on string) {
	t.WaitsOn = on
	t.scheduler.runtime.Block()
}

// idleWait is what an Internal task waits on when it has no work.
const idleWait = "idle"

// AwaitWork is Block for an Internal task that has nothing to do.
func (t *Task) AwaitWork() { t.Block(idleWait) }

// AwaitsWork tells whether the task is in AwaitWork.
func (t *Task) AwaitsWork() bool { return t.WaitsOn == idleWait }

// SleepUntil blocks until a true time.
func (t *Task) SleepUntil(at int64) {
	if timeline := &t.scheduler.Timeline; at > timeline.Now {
		timeline.Schedule(&t.Alarm, at)
		t.Block("sleep")
	}
}

// Freeze stops the calling task for good.
func (t *Task) Freeze() {
	t.scheduler.Kill(t)
	t.frozen = true
	for {
		t.scheduler.runtime.Yield()
	}
}

// FreezeIn is Freeze for a dead task that is about to block in a system call.
func (t *Task) FreezeIn(call string) { t.frozen, t.WaitsOn = true, call }

// Suspended tells whether the task may run only to free a lock.
func (t *Task) Suspended() bool { return t.Dead || t.stopped || t.Process.Paused }

// Ended tells whether the task's goroutine has returned.
func (t *Task) Ended() bool { return t.state == ended }

// Kill stops a task where it is. Its deferred calls never run. See locks.go for what becomes of its locks.
func (s *Scheduler) Kill(t *Task) {
	if t.Dead || t.state == ended {
		return
	}
	t.Dead = true
	if t.state == blocked && t.WaitsOn == "" {
		s.runtime.Abandon(&t.G)
	}
	s.Timeline.Cancel(&t.Alarm)
	s.lockNews = true
	t.job.end(bridge.Aborted)
	s.owner.Killed(t)
}

func (s *Scheduler) exited(t *Task) {
	t.state = ended
	t.Process.disown(t)
	s.abandonLocks(t)
	s.burst = 0
	t.job.end(bridge.Returned)
	s.owner.Exited(t)
}

// A WaitList holds tasks that are blocked until something happens.
type WaitList []*Task

// Wait blocks the calling task on the list.
func (w *WaitList) Wait(t *Task, on string) {
	*w = append(*w, t)
	t.Block(on)
}

// Remove takes off the list a task that something else has woken.
func (w *WaitList) Remove(t *Task) {
	*w = slices.DeleteFunc(*w, func(other *Task) bool { return other == t })
}

// WakeAll tells whether anyone was waiting.
func (w *WaitList) WakeAll() bool {
	waiters := *w
	for _, t := range waiters {
		t.Wake()
	}
	*w = waiters[:0]
	return len(waiters) > 0
}
