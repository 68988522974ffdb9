// Package clock keeps simulated time: one true timeline, and a clock for each node. Times are nanoseconds.
package clock

import "math"

// Never is later than every time.
const Never = math.MaxInt64

// horizon is where the timeline ends, about 146 years in. What is due later is never scheduled,
// which leaves room for arithmetic on every time that is.
const horizon = 1 << 62

// A Handler is told when its event is due.
type Handler interface{ Fire() }

// Func is a function as a Handler.
type Func func()

// Fire calls f.
func (f Func) Fire() { f() }

// An Event is a place in a timeline. It can be scheduled again and again without allocating.
type Event struct {
	Handler Handler
	at      int64
	order   uint64
	// position is the index in the heap plus one, or zero.
	position int
}

// Scheduled tells whether the event is waiting to fire.
func (e *Event) Scheduled() bool { return e.position != 0 }

// A Timeline orders events by time, then by when they took their place in line.
type Timeline struct {
	// Now is the true time. Its owner moves it, and only forward.
	Now   int64
	order uint64
	heap  []*Event
}

// Len returns the number of scheduled events.
func (t *Timeline) Len() int { return len(t.heap) }

// Next returns the time of the first event, or Never.
func (t *Timeline) Next() int64 {
	if len(t.heap) == 0 {
		return Never
	}
	return t.heap[0].at
}

// Ticket takes a place in line among the events of one instant.
func (t *Timeline) Ticket() uint64 {
	t.order++
	return t.order
}

// After schedules f for d from now.
func (t *Timeline) After(d int64, f func()) *Event {
	e := &Event{Handler: Func(f)}
	t.Schedule(e, Add(t.Now, d))
	return e
}

// Schedule moves an event to a time.
func (t *Timeline) Schedule(e *Event, at int64) { t.ScheduleWith(e, at, t.Ticket()) }

// ScheduleWith is Schedule with a ticket taken earlier.
func (t *Timeline) ScheduleWith(e *Event, at int64, ticket uint64) {
	t.Cancel(e)
	if at >= horizon {
		return
	}
	e.at, e.order = at, ticket
	t.heap = append(t.heap, e)
	t.up(e, len(t.heap)-1)
}

// Cancel unschedules an event, if it is scheduled.
func (t *Timeline) Cancel(e *Event) {
	if e.position == 0 {
		return
	}
	hole, last := e.position-1, t.heap[len(t.heap)-1]
	t.heap[len(t.heap)-1] = nil
	t.heap = t.heap[:len(t.heap)-1]
	e.position = 0
	if last != e {
		t.up(last, t.down(last, hole))
	}
}

// CancelAll unschedules the events whose handlers match.
func (t *Timeline) CancelAll(match func(Handler) bool) {
	var matched []*Event
	for _, e := range t.heap {
		if match(e.Handler) {
			matched = append(matched, e)
		}
	}
	for _, e := range matched {
		t.Cancel(e)
	}
}

// FireDue fires the events that are due now, and returns how many. Those that they schedule wait
// for the next call.
func (t *Timeline) FireDue() (fired int) {
	for newest := t.order; len(t.heap) > 0 && t.heap[0].at <= t.Now && t.heap[0].order <= newest; fired++ {
		t.FireNext()
	}
	return fired
}

// FireNext fires the first event, due or not.
func (t *Timeline) FireNext() {
	e := t.heap[0]
	t.Cancel(e)
	e.Handler.Fire()
}

func (e *Event) before(other *Event) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

func (t *Timeline) place(e *Event, i int) { t.heap[i], e.position = e, i+1 }

func (t *Timeline) up(e *Event, hole int) {
	for ; hole > 0 && e.before(t.heap[(hole-1)/2]); hole = (hole - 1) / 2 {
		t.place(t.heap[(hole-1)/2], hole)
	}
	t.place(e, hole)
}

// down moves the hole down to where e belongs, and returns it.
func (t *Timeline) down(e *Event, hole int) int {
	for {
		child := 2*hole + 1
		if child+1 < len(t.heap) && t.heap[child+1].before(t.heap[child]) {
			child++
		}
		if child >= len(t.heap) || !t.heap[child].before(e) {
			return hole
		}
		t.place(t.heap[child], hole)
		hole = child
	}
}

// Add returns d after at, or Never if that is too late. A negative d counts as zero.
func Add(at, d int64) int64 {
	if d >= horizon {
		return Never
	}
	return at + max(d, 0)
}
