package workloads

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/internal/check"
)

// A Locker is a connection to one lock. Each attempt to take the lock has a holder's name of its own.
type Locker interface {
	// Lock waits for the lock, or fails. It returns a fencing token above zero, or zero if the lock has none.
	Lock(ctx context.Context, holder string) (token int64, err error)
	// Unlock frees the lock if that holder has it, and otherwise does nothing. It also follows a Lock that failed,
	// and may be called again, on a later connection.
	Unlock(ctx context.Context, holder string) error
}

// Lock checks that no two clients hold a lock at once, and that fencing tokens only grow. If the lock can
// expire, give its [Lease].
func Lock(w *sim.World, connect func(client int) Locker, options ...Option) {
	r := &lock{run: start(w, connect, options)}
	defer r.stop()
	if len(r.clients) < 2 {
		panic("workloads: Lock needs two clients or more, since one alone cannot meet another holder")
	}
	r.doubtful = make([][]string, len(r.clients))
	r.drive(map[string]func() operation[Locker]{
		"hold": func() operation[Locker] {
			length := time.Duration(1<<sim.Int("log_ms", 0, 9)) * time.Millisecond
			return func(ctx context.Context, s *session[Locker]) error { return r.hold(ctx, s, length, nothing) }
		},
	})
	// Side by side, since one client may have to free the lock before another can take it.
	r.together(func(c *client[Locker]) {
		c.retry(func(ctx context.Context, s *session[Locker]) error { return r.hold(ctx, s, time.Millisecond, nothing) })
	})
	r.holdLong()
	r.assert(func() *check.Violation { return check.Lock(r.history) })
}

type lock struct {
	*run[Locker]
	history []*check.Hold
	// doubtful has, for each client, the holders that may still have the lock.
	doubtful [][]string
}

// longHold is how long a lock that has no lease must be seen to last.
const longHold = time.Minute

// holdLong has one client keep the lock for most of its lease, while another keeps asking for it.
func (r *lock) holdLong() {
	length := cmp.Or(r.lease, longHold)
	var holding, released atomic.Bool
	r.together(func(c *client[Locker]) {
		switch c.number {
		case 0:
			c.retryLong(length, func(ctx context.Context, s *session[Locker]) error {
				return r.hold(ctx, s, length, func() { holding.Store(true) })
			})
			released.Store(true)
		case 1:
			for !released.Load() {
				if holding.Load() { // it should fail, or wait
					_ = c.try(r.timeout, func(ctx context.Context, s *session[Locker]) error { return r.hold(ctx, s, 0, nothing) })
				}
				time.Sleep(max(length/32, time.Millisecond))
			}
		}
	})
}

// hold takes the lock, calls taken, keeps it for a time, and frees it.
func (r *lock) hold(ctx context.Context, s *session[Locker], length time.Duration, taken func()) error {
	if err := r.release(ctx, s); err != nil {
		return err
	}
	holder, h, asked := "holder"+r.fresh(), new(check.Hold), time.Now()
	s.begin(&h.Span, func() {
		r.history = append(r.history, h)
		r.doubtful[s.client] = append(r.doubtful[s.client], holder)
	})
	token, err := s.conn.Lock(ctx, holder)
	if r.lease > 0 {
		length = min(length, r.lease-time.Since(asked))
	}
	if err := s.end(&h.Span, h, err, func() { h.Token = token }); err != nil {
		return err
	}
	taken()
	// The hold counts only if the lease is seen to have lasted through it.
	time.Sleep(length * 9 / 10)
	var counts bool
	r.locked(func() {
		until := r.tick()
		counts = r.lease == 0 || time.Since(asked) < r.lease
		if counts {
			h.Until = until
		}
	})
	ctx, cancel := context.WithTimeout(context.Background(), r.timeout)
	defer cancel()
	if err := r.release(ctx, s); err != nil || counts {
		return err
	}
	return fmt.Errorf("%w: the lock was granted, but too late for its Lease of %v to cover any hold", ErrRejected, r.lease)
}

func (r *lock) release(ctx context.Context, s *session[Locker]) error {
	var holders []string
	r.locked(func() { holders = slices.Clone(r.doubtful[s.client]) })
	for _, holder := range holders {
		if err := s.conn.Unlock(ctx, holder); err != nil {
			return err
		}
		r.locked(func() {
			r.doubtful[s.client] = slices.DeleteFunc(r.doubtful[s.client], func(other string) bool { return other == holder })
		})
	}
	return nil
}
