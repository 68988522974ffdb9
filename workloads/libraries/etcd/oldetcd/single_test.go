//go:build etcd35

// Package oldetcd runs a single member of etcd, with v3.5.4.mod or with v3.5.5.mod, which has the fix.
// Its bug needs a lone member, and the workloads in the folder above all have three.
package oldetcd

import (
	"context"
	"net/url"
	"strconv"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/history"
	"github.com/seedsweep/seedsweep/sim"
)

const key = "x"

// TestSingleMember finds etcd-io/etcd#14370: a write is acknowledged before it is in the log.
// The other failure, a torn log, is in every version.
func TestSingleMember(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Node("etcd", serve)
		client, err := clientv3.New(clientv3.Config{Endpoints: []string{"etcd:2379"}, Logger: zap.NewNop()})
		sim.Always(err == nil, "the client starts", err)
		defer client.Close()

		h := history.New(history.Register[string]())
		writes := 0
		write := func() {
			ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
			defer cancel()
			writes++
			value := strconv.Itoa(writes)
			op := h.Begin("client", history.Write(value))
			if _, err := client.Put(ctx, key, value); err == nil {
				op.Return("")
			}
		}
		read := func(limit time.Duration) error {
			ctx, cancel := context.WithTimeout(context.Background(), limit)
			defer cancel()
			op := h.Begin("client", history.Read[string]())
			answer, err := client.Get(ctx, key)
			switch {
			case err != nil:
				op.Discard()
			case len(answer.Kvs) == 0:
				op.Return("")
			default:
				op.Return(string(answer.Kvs[0].Value))
			}
			return err
		}
		awaitService := func() {
			err := read(5 * time.Minute) // the client retries by itself
			sim.Always(err == nil, "the member answers while there are no faults", err)
		}

		awaitService()
		w.Chaos()
		w.Repeat(40, map[string]func(){"write": write, "read": func() { _ = read(2 * time.Second) }})
		w.Calm()
		awaitService()
		h.Assert()
	}, explorer.Seeds(300), explorer.Expect(history.Linearizable), explorer.Expect("the member starts"))
}

func serve(ctx context.Context) {
	cfg := embed.NewConfig()
	cfg.Dir, cfg.LogLevel = "/data", "error"
	cfg.LCUrls = []url.URL{{Scheme: "http", Host: "0.0.0.0:2379"}}
	cfg.ACUrls = []url.URL{{Scheme: "http", Host: "etcd:2379"}}
	member, err := embed.StartEtcd(cfg)
	sim.Always(err == nil, "the member starts", err)
	defer member.Close()
	<-ctx.Done()
}
