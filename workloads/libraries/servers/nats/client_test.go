//go:build linux

package nats

import (
	"context"
	"errors"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

// name is that of the stream, its subject and the bucket.
const name = "orders"

// dial connects to any of the servers, in the background if none answers yet.
func dial() jetstream.JetStream {
	conn, err := nats.Connect("a,b,c", nats.RetryOnFailedConnect(true))
	sim.Always(err == nil, "a client starts", err)
	js, err := jetstream.New(conn)
	sim.Always(err == nil, "a client starts", err)
	return js
}

// connector makes a workload's connect function. That closes the client's last connection.
func connector[C any](adapt func(jetstream.JetStream) C) func(int) C {
	var last sync.Map
	return func(client int) C {
		js := dial()
		if old, ok := last.Swap(client, js); ok {
			old.(jetstream.JetStream).Conn().Close()
		}
		return adapt(js)
	}
}

type log struct {
	js     jetstream.JetStream
	stream jetstream.Stream
}

func newLog(js jetstream.JetStream) workloads.LogClient { return &log{js: js} }

func (l *log) Append(ctx context.Context, value string) (int64, error) {
	ack, err := l.js.Publish(ctx, name, []byte(value))
	if err != nil {
		return 0, err
	}
	return int64(ack.Sequence), nil
}

// Read asks the stream's leader for one message.
func (l *log) Read(ctx context.Context, from int64) (_ []workloads.Record, err error) {
	if l.stream == nil {
		if l.stream, err = l.js.Stream(ctx, name); err != nil {
			return nil, err
		}
	}
	message, err := l.stream.GetMsg(ctx, uint64(max(from, 1)), jetstream.WithGetMsgSubject(name))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return []workloads.Record{{Offset: int64(message.Sequence), Value: string(message.Data)}}, nil
}

type bucket struct {
	js jetstream.JetStream
	kv jetstream.KeyValue
}

func (b *bucket) open(ctx context.Context) (err error) {
	if b.kv == nil {
		b.kv, err = b.js.KeyValue(ctx, name)
	}
	return err
}

func (b *bucket) Get(ctx context.Context, key string) (string, error) {
	if err := b.open(ctx); err != nil {
		return "", err
	}
	entry, err := b.kv.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return string(entry.Value()), nil
}

func (b *bucket) Put(ctx context.Context, key, value string) error {
	err := b.open(ctx)
	if err == nil {
		_, err = b.kv.PutString(ctx, key, value)
	}
	return err
}
