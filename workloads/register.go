package workloads

import (
	"context"
	"errors"
	"slices"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/internal/check"
)

// A KV is a connection to a map of strings, or a transaction on one.
type KV interface {
	// Get returns "" for a key that has no value.
	Get(ctx context.Context, key string) (string, error)
	Put(ctx context.Context, key, value string) error
}

// A Swapper is a [KV] that can compare and swap. [Register] uses that if it is there.
type Swapper interface {
	// CompareAndSwap writes a key only if it holds old, where "" stands for no value. It tells whether it did.
	CompareAndSwap(ctx context.Context, key, old, value string) (swapped bool, err error)
}

// Register checks that reads and writes of a few keys are linearizable: that each seems to take effect at one instant
// between its call and its return. With [Regular] or [SessionGuarantees], it checks less.
func Register(w *sim.World, connect func(client int) KV, options ...Option) {
	r := &registers{run: start(w, connect, options)}
	defer r.stop()
	onKey := func(op func(context.Context, *session[KV], string) error) func() operation[KV] {
		return func() operation[KV] {
			key := r.drawKey()
			return func(ctx context.Context, s *session[KV]) error { return op(ctx, s, key) }
		}
	}
	actions := map[string]func() operation[KV]{
		"get": onKey(func(ctx context.Context, s *session[KV], key string) error {
			_, err := r.get(ctx, s, key)
			return err
		}),
		"put": onKey(r.put),
		"update": onKey(func(ctx context.Context, s *session[KV], key string) error {
			_, err := r.update(ctx, s, key)
			return err
		}),
	}
	if r.deletes {
		actions["delete"] = onKey(func(ctx context.Context, s *session[KV], key string) error {
			if _, err := r.get(ctx, s, key); err != nil {
				return err
			}
			return r.write(ctx, s, key, "")
		})
	}
	if r.regular { // a write that does not read first could hide that the last one was lost
		delete(actions, "put")
	}
	r.drive(actions)
	// The first reads come before any write can hide a loss.
	r.readBack()
	r.inTurn(func(c *client[KV]) {
		for key := c.number % r.keys; key < r.keys; key += len(r.clients) {
			c.retry(func(ctx context.Context, s *session[KV]) error { return r.overwrite(ctx, s, keyName(key)) })
		}
	})
	r.readBack()
}

type registers struct {
	*run[KV]
	history []*check.RegisterOp
}

func (r *registers) get(ctx context.Context, s *session[KV], key string) (string, error) {
	op := call(s, &r.history, &check.RegisterOp{Kind: check.Get, Key: key})
	value, err := s.conn.Get(ctx, key)
	return value, s.end(&op.Span, op, err, func() { op.Value = value })
}

func (r *registers) put(ctx context.Context, s *session[KV], key string) error {
	return r.write(ctx, s, key, r.fresh())
}

func (r *registers) write(ctx context.Context, s *session[KV], key, value string) error {
	op := call(s, &r.history, &check.RegisterOp{Kind: check.Put, Key: key, Value: value})
	return s.end(&op.Span, op, s.conn.Put(ctx, key, op.Value), nothing)
}

// update reads a key and then writes it, by a swap if the connection can.
func (r *registers) update(ctx context.Context, s *session[KV], key string) (wrote bool, _ error) {
	old, err := r.get(ctx, s, key)
	swapper, canSwap := s.conn.(Swapper)
	switch {
	case err != nil:
		return false, err
	case !canSwap:
		return true, r.put(ctx, s, key)
	}
	op := call(s, &r.history, &check.RegisterOp{Kind: check.Swap, Key: key, Old: old, Value: r.fresh()})
	swapped, err := swapper.CompareAndSwap(ctx, key, old, op.Value)
	return swapped, s.end(&op.Span, op, err, func() { op.Missed = !swapped })
}

// overwrite succeeds only if every kind of write does.
func (r *registers) overwrite(ctx context.Context, s *session[KV], key string) error {
	if err := r.put(ctx, s, key); err != nil {
		return err
	}
	if r.deletes { // the update reads what this has left
		if err := r.write(ctx, s, key, ""); err != nil {
			return err
		}
	}
	wrote, err := r.update(ctx, s, key)
	if err == nil && !wrote {
		return errors.New("a swap missed, though no other client was writing")
	}
	return err
}

// readBack has every client read every key, and checks the history so far.
func (r *registers) readBack() {
	views := make([][]string, len(r.clients))
	agree := func() bool {
		r.together(func(c *client[KV]) { views[c.number] = r.readAll(c) })
		return !slices.ContainsFunc(views, func(view []string) bool { return !slices.Equal(view, views[0]) })
	}
	switch {
	case r.bySession:
		agreed := r.await(agree)
		r.assert(func() *check.Violation { return check.Sessions(r.history) })
		sim.Always(agreed, Converges, "after", r.recovery, "views", views)
	case r.regular:
		agree()
		r.assert(func() *check.Violation { return check.Regular(r.history) })
	default:
		agree()
		r.assert(func() *check.Violation { return check.Unwritten(r.history) })
		r.locked(func() { check.Linearizability(r.history).Assert() })
	}
}

func (r *registers) readAll(c *client[KV]) (values []string) {
	for key := range r.keys {
		values = append(values, read(c, func(ctx context.Context, s *session[KV]) (string, error) { return r.get(ctx, s, keyName(key)) }))
	}
	return values
}
