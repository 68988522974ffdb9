// Package redsync runs Lock on github.com/go-redsync/redsync, over three miniredis servers.
package redsync

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/go-redsync/redsync/v4"
	syncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

const (
	expiry = 2 * time.Second
	tick   = 100 * time.Millisecond
)

var servers = []string{"a", "b", "c"}

func TestNetwork(t *testing.T) {
	explorer.Test(t, lock(sim.Partitions, sim.Drops, sim.Resets, sim.Pauses), explorer.Seeds(10))
}

// A server that restarts has forgotten its locks. The algorithm asks that it stay down for as long as they last.
func TestRestarts(t *testing.T) {
	explorer.Test(t, lock(sim.Kills.Every(200*time.Millisecond).For(10*time.Millisecond)), explorer.Seeds(10), explorer.Expect(workloads.OneHolder))
}

func lock(faults ...sim.Fault) func(*sim.World) {
	return func(w *sim.World) {
		for _, name := range servers {
			w.Node(name, serve)
		}
		w.Chaos(faults...)
		lockers := make([]workloads.Locker, 4)
		workloads.Lock(w, func(client int) workloads.Locker {
			if lockers[client] == nil {
				lockers[client] = connect()
			}
			return lockers[client]
		}, workloads.Lease(expiry-2*tick), workloads.Operations(50))
	}
}

// serve ages the keys, which miniredis leaves to its caller.
func serve(context.Context) {
	server := miniredis.NewMiniRedis()
	err := server.StartAddr(":6379")
	sim.Always(err == nil, "a server starts", err)
	for {
		time.Sleep(tick)
		server.FastForward(tick)
	}
}

type locker struct{ *redsync.Redsync }

func connect() locker {
	var pools []syncredis.Pool
	for _, name := range servers {
		pools = append(pools, goredis.NewPool(redis.NewClient(&redis.Options{Addr: name + ":6379", ContextTimeoutEnabled: true})))
	}
	return locker{redsync.New(pools...)}
}

func (l locker) Lock(ctx context.Context, holder string) (int64, error) {
	value := redsync.WithGenValueFunc(func() (string, error) { return holder, nil })
	return 0, l.NewMutex("lock", redsync.WithExpiry(expiry), value).LockContext(ctx)
}

func (l locker) Unlock(ctx context.Context, holder string) error {
	_, err := l.NewMutex("lock", redsync.WithValue(holder)).UnlockContext(ctx)
	if _, unreachable := errors.AsType[*redsync.RedisError](err); unreachable {
		return err
	}
	return nil // the other errors say that the holder did not have the lock
}
