package workloads

import (
	"context"
	"slices"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/internal/check"
)

// A Record is a value at its offset in a log. Its fields are Offset, an int64, and Value, a string.
type Record = check.Record

// A LogClient is a connection to one log, such as a Kafka partition or a JetStream stream. Offsets start at zero or
// above, and may have gaps.
type LogClient interface {
	Append(ctx context.Context, value string) (offset int64, err error)
	// Read returns the next records at or after an offset, in order. It need not return them all, but returns none
	// only if it has come to the end.
	Read(ctx context.Context, from int64) ([]Record, error)
}

// Log checks that no record is lost, repeated or put out of order, and that no offset holds two.
func Log(w *sim.World, connect func(client int) LogClient, options ...Option) {
	r := &log{run: start(w, connect, options)}
	defer r.stop()
	r.cursors = make([]int64, len(r.clients))
	r.drive(map[string]func() operation[LogClient]{
		"append": func() operation[LogClient] { return r.append },
		"read": func() operation[LogClient] {
			rewind := sim.Chance("rewind", 0.1)
			return func(ctx context.Context, s *session[LogClient]) error { return r.follow(ctx, s, rewind) }
		},
	})
	// The first reads come before a new record can take the offset of one that was lost.
	r.readBack()
	r.inTurn(func(c *client[LogClient]) { c.retry(r.append) })
	r.readBack()
}

type log struct {
	*run[LogClient]
	history []*check.LogOp
	// cursors has the offset that each client is to read next.
	cursors []int64
}

func (r *log) append(ctx context.Context, s *session[LogClient]) error {
	op := call(s, &r.history, &check.LogOp{Appended: r.fresh()})
	offset, err := s.conn.Append(ctx, op.Appended)
	return s.end(&op.Span, op, err, func() { op.Records = []Record{{Offset: offset, Value: op.Appended}} })
}

func (r *log) read(ctx context.Context, s *session[LogClient], from int64) (*check.LogOp, error) {
	op := call(s, &r.history, &check.LogOp{From: from})
	records, err := s.conn.Read(ctx, from)
	return op, s.end(&op.Span, op, err, func() { op.Records = slices.Clone(records) })
}

// follow reads on from where the client had come to.
func (r *log) follow(ctx context.Context, s *session[LogClient], rewind bool) error {
	var from int64
	if !rewind {
		r.locked(func() { from = r.cursors[s.client] })
	}
	op, err := r.read(ctx, s, from)
	r.locked(func() { r.cursors[s.client] = after(op) })
	return err
}

// after returns the offset that follows a read.
func after(op *check.LogOp) int64 {
	if len(op.Records) == 0 {
		return op.From
	}
	return op.Records[len(op.Records)-1].Offset + 1
}

// readBack has every client read the whole log until nothing is missing, and checks the history so far.
func (r *log) readBack() {
	r.together(func(c *client[LogClient]) {
		last := catchUp(r.run, &r.history, func() *check.LogOp { return r.scan(c) }, check.LostRecord)
		r.locked(func() { last.Final = true })
	})
	r.assert(func() *check.Violation { return check.Log(r.history) })
}

// scan reads from the start to the end. It stops at once if what it reads breaks a rule, which waiting cannot mend.
// It returns the last read, which found nothing more.
func (r *log) scan(c *client[LogClient]) (last *check.LogOp) {
	for from, count := int64(0), 0; last == nil || len(last.Records) > 0; from = after(last) {
		last = read(c, func(ctx context.Context, s *session[LogClient]) (*check.LogOp, error) { return r.read(ctx, s, from) })
		count += len(last.Records)
		if len(last.Records) == 0 || after(last) <= from || count > 2*r.operations {
			r.assert(func() *check.Violation { return check.Log(r.history) })
		}
	}
	return last
}
