package grpc

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads/libraries/internal/retry"
)

// A version travels as a service's status, since a protobuf enum carries any number. It only rises, so
// an answer that is stale, reordered or another call's shows.
type version = healthpb.HealthCheckResponse_ServingStatus

func TestHealth(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		s, c := bootServer(w), bootClient(w)

		var pending sync.WaitGroup
		w.Chaos()
		w.Repeat(40, map[string]func(){
			"raise": func() { pending.Go(s.raise) },
			"check": func() { pending.Go(func() { sim.Sometimes(c.check(s) != nil, "a call failed") }) },
		})
		w.Calm()

		pending.Wait()
		s.raise()
		err := retry.For(3*time.Minute, func() error { return c.check(s) })
		sim.Always(err == nil, "the server answers once the faults are over", err)
		err = retry.For(3*time.Minute, func() error {
			if watched, want := c.watched.Load(), s.published.Load(); watched != want {
				return fmt.Errorf("it has version %d of %d", watched, want)
			}
			return nil
		})
		sim.Always(err == nil, "the watcher catches up", err)
	}, explorer.Seeds(30))
}

type server struct {
	*sim.Node
	// published is the latest version. It stands for the disk, so it outlives a boot.
	published atomic.Int32
	// publish belongs to the latest boot.
	publish func()
}

func bootServer(w *sim.World) *server {
	s := &server{}
	s.Node = w.Node("server", func(context.Context) {
		service := health.NewServer()
		var mu sync.Mutex
		s.publish = func() {
			mu.Lock()
			defer mu.Unlock()
			next := s.published.Load() + 1
			service.SetServingStatus("", version(next))
			s.published.Store(next)
		}
		s.publish()
		listener, err := net.Listen("tcp", ":7000")
		sim.Always(err == nil, "the server listens", err)
		rpc := grpc.NewServer()
		healthpb.RegisterHealthServer(rpc, service)
		sim.Always(false, "the server keeps serving", rpc.Serve(listener))
	})
	return s
}

// raise publishes the next version, unless the server is down.
func (s *server) raise() { _ = s.Do(func() { s.publish() }) }

// A client is on a node, since no fault touches the workload's own links.
type client struct {
	*sim.Node
	stub    healthpb.HealthClient
	watched atomic.Int32
}

func bootClient(w *sim.World) *client {
	c := &client{}
	c.Node = w.Node("client", func(ctx context.Context) {
		conn, err := grpc.NewClient("server:7000", grpc.WithTransportCredentials(insecure.NewCredentials()))
		sim.Always(err == nil, "the client starts", err)
		c.stub = healthpb.NewHealthClient(conn)
		for ctx.Err() == nil {
			err := c.watch(ctx)
			sim.Always(status.Code(err) == codes.Unavailable, "a stream fails as unavailable", err)
			sim.Reachable("a stream broke")
			time.Sleep(100 * time.Millisecond)
		}
	})
	return c
}

// watch follows the server's version until the stream breaks.
func (c *client) watch(ctx context.Context) error {
	stream, err := c.stub.Watch(ctx, &healthpb.HealthCheckRequest{}, grpc.WaitForReady(true))
	if err != nil {
		return err
	}
	for last := version(0); ; {
		update, err := stream.Recv()
		if err != nil {
			return err
		}
		sim.Always(update.Status > last, "a stream keeps its order", "got", int32(update.Status), "after", int32(last))
		last = update.Status
		c.watched.Store(int32(last))
	}
}

// check makes a unary call. Faults may fail it, but must not make its answer stale.
func (c *client) check(s *server) (err error) {
	down := c.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		before := s.published.Load()
		var answer *healthpb.HealthCheckResponse
		if answer, err = c.stub.Check(ctx, &healthpb.HealthCheckRequest{}); err == nil {
			sim.Always(answer.Status >= version(before), "an answer is no older than its call", "got", int32(answer.Status), "published", before)
		}
	})
	if down != nil {
		return down
	}
	return err
}
