//go:build etcd35

// Package oldetcd runs a single member of etcd, with v3.5.4.mod or with v3.5.5.mod, which has the fix.
// Its bug needs a lone member, and the workloads in the folder above all have three.
package oldetcd

import (
	"context"
	"net/url"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

// TestSingleMember finds etcd-io/etcd#14370: a write is acknowledged before it is in the log.
// The time for recovery allows for the backoffs of TCP and gRPC.
func TestSingleMember(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Node("etcd", serve)
		conn, err := clientv3.New(clientv3.Config{Endpoints: []string{"etcd:2379"}, Logger: zap.NewNop()})
		sim.Always(err == nil, "the client starts", err)
		defer conn.Close()
		_, err = conn.Get(context.Background(), "any")
		sim.Always(err == nil, "a new member answers", err)
		w.Chaos()
		workloads.Set(w, func(int) workloads.SetClient { return set{conn} }, workloads.Operations(40), workloads.Recovery(5*time.Minute))
	}, explorer.Seeds(300), explorer.Expect(workloads.ElementsSurvive))
}

type set struct{ conn *clientv3.Client }

func (s set) Add(ctx context.Context, element string) error {
	_, err := s.conn.Put(ctx, element, "")
	return err
}

func (s set) Read(ctx context.Context) (elements []string, _ error) {
	answer, err := s.conn.Get(ctx, "", clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	for _, pair := range answer.Kvs {
		elements = append(elements, string(pair.Key))
	}
	return elements, nil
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
