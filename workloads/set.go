package workloads

import (
	"context"
	"slices"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/internal/check"
)

// A SetClient is a connection to a set of strings.
type SetClient interface {
	Add(ctx context.Context, element string) error
	// Read returns all the elements, in any order.
	Read(ctx context.Context) ([]string, error)
}

// Set checks that no element is lost once it has been acknowledged or seen, that none comes from nowhere, and that
// none vanishes and returns. A new element may take time to show. With [SessionGuarantees], one connection may lack
// for a time what another has seen.
func Set(w *sim.World, connect func(client int) SetClient, options ...Option) {
	r := &set{run: start(w, connect, options)}
	defer r.stop()
	r.drive(map[string]func() operation[SetClient]{
		"add": func() operation[SetClient] { return r.add },
		"read": func() operation[SetClient] {
			return func(ctx context.Context, s *session[SetClient]) error {
				_, err := r.read(ctx, s)
				return err
			}
		},
	})
	r.inTurn(func(c *client[SetClient]) { c.retry(r.add) })
	r.together(func(c *client[SetClient]) {
		last := catchUp(r.run, &r.history, func() *check.SetOp { return read(c, r.read) }, check.LostElement)
		r.locked(func() { last.Final = true })
	})
	r.assert(func() *check.Violation { return check.Set(r.history, r.bySession) })
}

type set struct {
	*run[SetClient]
	history []*check.SetOp
}

func (r *set) add(ctx context.Context, s *session[SetClient]) error {
	op := call(s, &r.history, &check.SetOp{Added: r.fresh()})
	return s.end(&op.Span, op, s.conn.Add(ctx, op.Added), nothing)
}

func (r *set) read(ctx context.Context, s *session[SetClient]) (*check.SetOp, error) {
	op := call(s, &r.history, new(check.SetOp))
	elements, err := s.conn.Read(ctx)
	return op, s.end(&op.Span, op, err, func() { op.Elements = slices.Clone(elements) })
}
