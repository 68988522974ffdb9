//go:build linux && (amd64 || arm64)

package engine

import (
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
)

// A picking is a way to choose among runnable tasks. Each gives a task a rank from the task's own
// draws, and the lowest rank runs.
type picking uint8

const (
	// uniform gives every runnable task the same chance at every pick: ranks are the finishing times
	// of an exponential race.
	uniform picking = iota
	// byArrival ranks a task afresh each time it becomes runnable, so an unlucky one waits long.
	byArrival
	// byPriority is PCT: a task keeps its rank, takes the turn from any worse one, and falls to
	// last place when it is preempted.
	byPriority
)

// rankRange bounds a drawn rank.
const rankRange = 1 << 32

// A policy is the mix that a seed schedules with. The zero value, which the boot uses, never preempts.
type policy struct {
	picking picking
	// A task is preempted once in preemptEvery scheduling points, and time moves once in stallEvery
	// turns. Zero means never.
	preemptEvery, stallEvery int64
}

type scheduler struct {
	policy policy
	// fresh tasks are runnable but have no rank yet: one that is alone needs none.
	fresh  []*task
	ranked []*task // a heap
	// lastRank is the rank of the last pick, and demotions counts those made under byPriority.
	lastRank, demotions uint64
	// turnStart is the count of scheduling points when the current turn began.
	turnStart uint64
	// limit is the scheduling point at which the current turn ends. While the engine is watching,
	// the runtime stops at each one before it too.
	limit    uint64
	watching bool
	// alone is set while nobody could take the turn from the current task, so only a stall interrupts it.
	alone bool
	found codePlace
}

// turn is the scheduler's part of a task.
type turn struct {
	schedule       draw.Stream
	rank, priority uint64
	// budget is how many more scheduling points until it is preempted, and calm how many more turns
	// until a stall. While it is alone, solo counts points until a stall in place of both. Zero means
	// that it is yet to be drawn.
	budget, calm, solo int64
	// points counts its scheduling points in past turns, and lastRan is everyone's when the last ended.
	points, lastRan uint64
	// unpreemptible is set while it runs a callback of World.Schedule.
	unpreemptible bool
	// woken is set from when it is woken until it is picked.
	woken bool
	// readied and lastStop are for the plain schedule.
	readied  uint64
	lastStop stop
}

func (e *Engine) drawPolicy() {
	stream := e.draws.Stream(draw.Key(0, "policy"))
	p := policy{picking: draw.Pick(&stream, uniform, uniform, byArrival, byPriority)}
	if p.picking == byPriority {
		p.preemptEvery = draw.Pick[int64](&stream, 4, 16, 64, 256)
	} else {
		p.preemptEvery = draw.Pick[int64](&stream, 1, 1, 2, 4, 8, 32, 128, 0)
	}
	p.stallEvery = draw.Pick[int64](&stream, 0, 2, 8, 64)
	e.policy = p
}

func (e *Engine) pointsOf(t *task) uint64 {
	if t.state == hasTurn {
		return t.points + e.counter.Points - e.turnStart
	}
	return t.points
}

// Ready implements rt.Engine.
func (e *Engine) Ready(g *rt.G) {
	t := taskOf(g)
	if t.state != held {
		e.readied++
		t.readied = e.readied
	}
	t.state, t.waitsOn, t.woken = runnable, "", t.state == blocked && t.points > 0
	e.fresh = append(e.fresh, t)
	if c := e.current; e.alone && c != t {
		e.endSolitude(c)
	} else if e.policy.picking == byPriority && c.state == hasTurn && c != t && !c.unpreemptible && !c.internal && !t.internal {
		if e.priorityOf(t) < e.priorityOf(c) {
			e.limit, e.counter.Limit = 0, 0
		}
	}
}

// endSolitude makes the current task preemptible. Waits are exponential, so the points that it had
// to itself change no odds.
func (e *Engine) endSolitude(t *task) {
	used := int64(e.counter.Points - e.turnStart)
	t.solo, t.budget, e.alone = max(0, t.solo-used), e.budgetOf(t)+used, false
	if e.limit = min(e.quantumEnd, e.turnStart+uint64(max(t.budget, e.leastTurn()))); !e.watching {
		e.counter.Limit = e.limit
	}
}

func (e *Engine) budgetOf(t *task) int64 {
	if t.budget == 0 {
		t.budget = 1 + t.schedule.Exponential(e.policy.preemptEvery)
	}
	return t.budget
}

// leastTurn is how many points a task may run for at least. In a busy crowd, one that is preempted while it holds
// a spin lock makes all the others spin in vain, so turns grow with the crowd to keep that cost level.
func (e *Engine) leastTurn() int64 {
	if !e.fair {
		return 0
	}
	return int64(len(e.fresh)+len(e.ranked)) / 8
}

// spend charges a turn's scheduling points to the task.
func (e *Engine) spend(t *task, used int64) {
	switch {
	case e.alone && t.solo > 0:
		if t.solo = max(0, t.solo-used); t.solo == 0 {
			t.calm = 1
		}
	case !e.alone && t.budget > 0:
		if t.budget = max(0, t.budget-used); t.budget == 0 && e.policy.picking == byPriority {
			e.demotions++
			t.priority = rankRange + e.demotions
		}
	}
	e.alone = false
}

// Next implements rt.Engine.
func (e *Engine) Next(g *rt.G, why rt.Reason) *rt.G {
	if e.racing && e.judgeRaces() {
		e.endEarly()
	}
	t := taskOf(g)
	if why <= rt.AtChannel && e.watching && !e.ambushed(t, false) && e.counter.Points < e.limit && t.Quiet == 0 && !t.restrained() {
		return g
	}
	used := e.counter.Points - e.turnStart
	t.points += used
	t.lastRan = e.counter.Points
	e.trace.Mix(t.birthKey + used)
	e.spend(t, int64(used))
	e.unchecked = e.unchecked || !t.checks
	if t == e.workload {
		e.rounds = 0
	}
	if t.rescued {
		e.rescuedYields(t, why)
	}
	switch {
	case why == rt.Exited:
		e.exited(t)
	case t.state != hasTurn: // it was woken while it was blocking
	case why == rt.Blocked:
		t.state = blocked
	default:
		if why == rt.Yielded {
			t.priority = 0
			e.yields++
		}
		e.readied++
		t.state, t.readied = runnable, e.readied
		e.fresh = append(e.fresh, t)
	}

	if e.tracksTurns {
		t = e.trackTurn(t, why)
	} else {
		e.passTime(t)
		for t = e.pick(); t == nil; t = e.pick() {
			e.idle()
		}
	}
	e.giveTurn(t)
	return &t.G
}

// passTime lets time move between two turns, if it should.
func (e *Engine) passTime(t *task) {
	if e.counter.Points >= e.quantumEnd {
		e.busy()
	} else if e.policy.stallEvery != 0 && len(e.fresh)+len(e.ranked) > 0 && t.Quiet == 0 {
		e.mayStall(t)
	}
}

// pick takes the next task off the queue, or returns nil.
func (e *Engine) pick() *task {
	for {
		var t *task
		switch {
		case len(e.fresh) == 1 && len(e.ranked) == 0:
			t, e.fresh = e.fresh[0], e.fresh[:0]
		case len(e.fresh)+len(e.ranked) == 0:
			return nil
		default:
			for _, t := range e.fresh {
				t.rank = e.rankOf(t)
				e.pushRanked(t)
			}
			e.fresh = e.fresh[:0]
			t = e.popRanked()
			e.lastRank = t.rank
		}
		if t.woken && t.process.ambushes != nil {
			e.ambushed(t, true)
		}
		t.woken = false
		if t.mayRun() {
			return t
		}
		e.hold(t)
	}
}

// mayRun lets a task that waits for a lock go on until it has it, or it would swallow the wake-up.
func (t *task) mayRun() bool { return !t.restrained() || !t.stuck && (t.rescued || t.wants != nil) }

func (e *Engine) hold(t *task) {
	t.state = held
	e.lockNews = e.lockNews || len(t.holds) > 0
}

// release lets a held task be picked again.
func (e *Engine) release(t *task) {
	if t.state == held {
		e.Ready(&t.G)
	}
}

func (e *Engine) rankOf(t *task) uint64 {
	switch {
	case t.checks:
		return 0
	case e.policy.picking == uniform || e.fair:
		return e.lastRank + uint64(t.schedule.Exponential(rankRange))
	case e.policy.picking == byArrival:
		return t.schedule.Bits() % rankRange
	}
	return e.priorityOf(t)
}

func (e *Engine) priorityOf(t *task) uint64 {
	if t.priority == 0 {
		t.priority = 1 + t.schedule.Bits()%(rankRange-1)
	}
	return t.priority
}

func (e *Engine) giveTurn(t *task) {
	if e.trace.WantsSwitch() && t != e.current {
		e.trace.Switch(t.process.node.name, t.place.String(), e.placeOf(t).String())
	}
	t.state = hasTurn
	e.current, e.turnStart = t, e.counter.Points
	e.setLimit(t)
}

// setLimit decides at which scheduling point the current task gives up the turn.
func (e *Engine) setLimit(t *task) {
	limit := e.quantumEnd
	switch e.alone = false; {
	case t.restrained():
		limit = 0
	case t.unpreemptible:
		limit = max(limit, e.counter.Points+longQuantum)
	case e.plainSchedule:
		if point, ok := e.nextPreemption(t); ok {
			limit = min(limit, e.turnStart+point-t.points)
		}
	case e.policy.preemptEvery == 0 || t.checks:
	case len(e.fresh)+len(e.ranked) > 0 || e.policy.picking == byPriority:
		limit = min(limit, e.turnStart+uint64(max(e.budgetOf(t), e.leastTurn())))
	default:
		if e.alone = true; e.policy.stallEvery != 0 && e.stallLimit() > e.timeline.Now {
			if t.solo == 0 {
				t.solo = 1 + t.schedule.Exponential(e.policy.stallEvery*e.policy.preemptEvery)
			}
			limit = min(limit, e.turnStart+uint64(t.solo))
		}
	}
	e.limit, e.counter.Limit = limit, limit
	if e.watching = len(t.process.ambushes) > 0; e.watching {
		e.counter.Limit = 0
	}
}

func (e *Engine) pushRanked(t *task) {
	e.ranked = append(e.ranked, t)
	heap, hole := e.ranked, len(e.ranked)-1
	for ; hole > 0 && t.rank < heap[(hole-1)/2].rank; hole = (hole - 1) / 2 {
		heap[hole] = heap[(hole-1)/2]
	}
	heap[hole] = t
}

func (e *Engine) popRanked() *task {
	heap, n := e.ranked, len(e.ranked)-1
	first, last, hole := heap[0], heap[n], 0
	for child := 1; child < n; child = 2*hole + 1 {
		if child+1 < n && heap[child+1].rank < heap[child].rank {
			child++
		}
		if heap[child].rank >= last.rank {
			break
		}
		heap[hole], hole = heap[child], child
	}
	heap[hole] = last
	heap[n], e.ranked = nil, heap[:n]
	return first
}
