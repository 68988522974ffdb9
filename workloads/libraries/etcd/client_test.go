package etcd

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/history"
	"github.com/seedsweep/seedsweep/sim"
)

const callTimeout = 2 * time.Second

// clients has a gRPC client for each member, so that a member that is cut off still gets calls.
// Every call goes into one history.
type clients struct {
	// node exists since no fault touches the workload's own links.
	node    *sim.Node
	kv      map[string]clientv3.KV
	history *history.Recorder[string, history.KeyValueOp[string, string], string]
	writes  atomic.Int64
}

func bootClients(w *sim.World) *clients {
	c := &clients{history: history.New(history.KeyValue[string, string]())}
	c.node = w.Node("client", func(context.Context) {
		c.kv = map[string]clientv3.KV{}
		for _, member := range memberNames {
			client, err := clientv3.New(clientv3.Config{Endpoints: []string{member + clientPort}, Logger: zap.NewNop()})
			sim.Always(err == nil, "a client starts", err)
			c.kv[member] = client
		}
	})
	return c
}

// call runs f on the clients' node, with a deadline.
func (c *clients) call(f func(context.Context) error) (err error) {
	down := c.node.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
		defer cancel()
		err = f(ctx)
	})
	if down != nil {
		return down
	}
	return err
}

// put writes a value that no other put does. One that fails stays open, since it may yet happen.
func (c *clients) put(member, key string) error {
	return c.call(func(ctx context.Context) error {
		value := strconv.FormatInt(c.writes.Add(1), 10)
		op := c.history.Begin(member, history.Put(key, value))
		if _, err := c.kv[member].Put(ctx, key, value); err != nil {
			return err
		}
		op.Return("")
		return nil
	})
}

func (c *clients) get(member, key string, options ...clientv3.OpOption) error {
	return c.call(func(ctx context.Context) error {
		op := c.history.Begin(member, history.Get[string](key))
		answer, err := c.kv[member].Get(ctx, key, options...)
		switch {
		case err != nil:
			op.Discard()
		case len(answer.Kvs) == 0:
			op.Return("")
		default:
			op.Return(string(answer.Kvs[0].Value))
		}
		return err
	})
}

// awaitService reads the keys through every member, and fails the run if one will not answer.
// The limit allows for the backoffs of TCP and gRPC, which both grow to two minutes.
func (c *clients) awaitService(keys ...string) {
	for _, member := range memberNames {
		for _, key := range keys {
			err := eventually(3*time.Minute, func() error { return c.get(member, key) })
			sim.Always(err == nil, "every member answers while there are no faults", "member", member, err)
		}
	}
}
