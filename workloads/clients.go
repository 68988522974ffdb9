package workloads

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/internal/check"
)

const (
	// queueLength is how many operations may wait for a client, and patience how long one waits for room there.
	queueLength = 4
	patience    = 100 * time.Millisecond
	// backoff follows an operation whose outcome is unknown, so that a server which is down does not use them all up.
	backoff = 50 * time.Millisecond
	// grace is how long an operation may outlast its context before its client goes on without it.
	grace = time.Second
	// calmTimeout is the least that an operation is given once the faults are over.
	calmTimeout = 10 * time.Second
)

// succeedsUnderFaults is no literal, or a sweep would find it in the source and miss it in tests that use no workload.
const succeedsUnderFaults = "an operation succeeded while the faults were on"

var errAbandoned = errors.New("the operation did not return when its context ended")

// A run is the clients of one workload, whose connections have the type C.
type run[C any] struct {
	config
	w       *sim.World
	connect func(client int) C
	clients []*client[C]

	// mu guards the rest, and the workload's history.
	mu sync.Mutex
	// clock counts calls and returns.
	clock, sessions, values int
	succeeded               bool
}

type client[C any] struct {
	*run[C]
	number int
	queue  chan func()
	// session is nil until the client connects, and after an error.
	session *session[C]
}

// A session is one connection of a client.
type session[C any] struct {
	*run[C]
	conn           C
	client, number int
	// abandoned is set, under mu, once the client has gone on without the session's latest operation.
	abandoned bool
}

// An operation makes calls on a connection, and returns the error of any that failed.
type operation[C any] func(context.Context, *session[C]) error

func start[C any](w *sim.World, connect func(int) C, options []Option) *run[C] {
	r := &run[C]{config: configOf(options), w: w, connect: connect}
	for number := range r.config.clients {
		c := &client[C]{run: r, number: number, queue: make(chan func(), queueLength)}
		r.clients = append(r.clients, c)
		w.Client("client"+strconv.Itoa(number), func(context.Context) {
			for job := range c.queue {
				job()
			}
		})
	}
	return r
}

// stop ends the clients' goroutines.
func (r *run[C]) stop() {
	for _, c := range r.clients {
		close(c.queue)
	}
}

// drive starts operations while the faults are on, and then ends the faults. Each action draws its own inputs.
//
// Repeat leaves gaps that are longer than most operations. So an action may hold its operation back, to start at
// the same instant as the next.
func (r *run[C]) drive(actions map[string]func() operation[C]) {
	var held []func()
	release := func() {
		for _, submit := range held {
			submit()
		}
		held = nil
	}
	steps := map[string]func(){}
	for name, draw := range actions {
		steps[name] = func() {
			c := r.clients[sim.Int("client", 0, len(r.clients)-1)]
			op := draw()
			held = append(held, func() { c.submit(op) })
			if !sim.Chance("with_next", 0.6) {
				release()
			}
		}
	}
	for name, chore := range r.chores {
		if steps[name] != nil {
			panic("workloads.Chores: " + strconv.Quote(name) + " is the name of one of the workload's own actions")
		}
		steps[name] = func() {
			release()
			chore()
		}
	}
	r.w.Repeat(r.operations, steps)
	release()
	r.together(func(*client[C]) {})
	r.locked(func() { sim.Sometimes(r.succeeded, succeedsUnderFaults) })
	if len(r.healthy) > 0 {
		r.w.CalmAmong(r.healthy...)
	} else {
		r.w.Calm()
	}
}

// submit drops an operation if its client stays busy, so that one which is cut off does not hold up the others.
func (c *client[C]) submit(op operation[C]) {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case c.queue <- func() {
		if err := c.try(c.timeout, op); err != nil && !errors.Is(err, ErrRejected) {
			time.Sleep(backoff)
		}
	}:
	case <-timer.C:
	}
}

// together calls f on every client's node, after what is queued there, and waits.
func (r *run[C]) together(f func(*client[C])) {
	var group sync.WaitGroup
	for _, c := range r.clients {
		group.Go(func() { c.do(f) })
	}
	group.Wait()
}

// inTurn is together for one client at a time.
func (r *run[C]) inTurn(f func(*client[C])) {
	for _, c := range r.clients {
		c.do(f)
	}
}

func (c *client[C]) do(f func(*client[C])) {
	done := make(chan struct{})
	c.queue <- func() {
		f(c)
		close(done)
	}
	<-done
}

// try performs an operation, after connecting if need be.
func (c *client[C]) try(timeout time.Duration, op operation[C]) error {
	s, result := c.session, make(chan error, 1)
	if s == nil {
		s = &session[C]{run: c.run, client: c.number}
	}
	go func() {
		if s.number == 0 {
			s.conn = c.connect(c.number)
			c.locked(func() {
				c.sessions++
				s.number = c.sessions
			})
		}
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		result <- op(ctx, s)
	}()
	// Connecting may take as long as the operation.
	timer := time.NewTimer(2*timeout + grace)
	defer timer.Stop()
	err := errAbandoned
	c.session = nil
	select {
	case err = <-result:
		if err == nil {
			c.session = s
		}
	case <-timer.C:
		c.locked(func() { s.abandoned = true })
	}
	return err
}

// retry tries an operation until it succeeds, and fails the run if the system does not recover in time.
func (c *client[C]) retry(op operation[C]) { c.retryLong(0, op) }

// retryLong is retry for an operation that spends some time of its own.
func (c *client[C]) retryLong(own time.Duration, op operation[C]) {
	sim.Eventually(Recovers, c.recovery+own, func(context.Context) error { return c.try(max(c.timeout, calmTimeout)+own, op) })
}

// read is retry for an operation that has a result.
func read[C, T any](c *client[C], op func(context.Context, *session[C]) (T, error)) T {
	var result *T
	c.retry(func(ctx context.Context, s *session[C]) error {
		own, err := op(ctx, s)
		if err == nil {
			c.locked(func() { result = &own }) // an attempt that was abandoned may still return
		}
		return err
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	return *result
}

// await asks until the answer is yes, or the time for recovery has passed. It returns the last answer.
func (r *run[C]) await(done func() bool) bool {
	began := time.Now()
	for pause := 10 * time.Millisecond; !done(); pause = min(2*pause, 2*time.Second) {
		if time.Since(began) >= r.recovery {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// catchUp reads until nothing is lost, or the time for recovery has passed. It returns the last read.
func catchUp[C, Op any](r *run[C], history *[]Op, read func() Op, lost func([]Op, Op) *check.Violation) (last Op) {
	r.await(func() (whole bool) {
		last = read()
		r.locked(func() { whole = lost(*history, last) == nil })
		return whole
	})
	return last
}

func (r *run[C]) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// tick returns the time for a call or a return. The caller holds mu.
func (r *run[C]) tick() int {
	r.clock++
	return r.clock
}

// fresh returns a value that nobody has written.
func (r *run[C]) fresh() (value string) {
	r.locked(func() {
		r.values++
		value = strconv.Itoa(r.values)
	})
	return value
}

func (r *run[C]) drawKey() string { return keyName(sim.Int("key", 0, r.keys-1)) }

func keyName(key int) string { return "k" + strconv.Itoa(key) }

// begin starts a span, and calls record to put its operation in the history.
func (s *session[C]) begin(span *check.Span, record func()) {
	s.locked(func() {
		*span = check.Span{Client: s.client, Session: s.number, Call: s.tick(), Return: check.Never}
		record()
	})
}

// call begins an operation, and puts it in a history.
func call[C any, Op interface{ Own() *check.Span }](s *session[C], history *[]Op, op Op) Op {
	s.begin(op.Own(), func() { *history = append(*history, op) })
	return op
}

// end ends a span with its call's error, which it returns. If there is none, it calls record to keep the result.
func (s *session[C]) end(span *check.Span, op check.Operation, err error, record func()) error {
	var text string
	s.locked(func() {
		switch {
		case s.abandoned:
			// Late results would let any number of operations overlap, which no check of linearizability can afford.
			err = errAbandoned
		case err == nil:
			span.Outcome, span.Return, s.succeeded = check.Done, s.tick(), true
			record()
		case errors.Is(err, ErrRejected):
			span.Outcome, span.Return = check.Rejected, s.tick()
		}
		text = op.String()
	})
	if err != nil {
		sim.Log("operation", "call", text, "error", err)
	} else {
		sim.Log("operation", "call", text)
	}
	return err
}

// nothing is the record of an operation that has no result.
func nothing() {}
