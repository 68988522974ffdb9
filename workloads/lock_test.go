package workloads_test

import (
	"context"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

const lease = time.Second

type lock struct {
	server
	holder  string
	expires time.Time
	token   int64
}

func (l *lock) Lock(ctx context.Context, holder string) (int64, error) {
	if l.bug == "slow" {
		time.Sleep(lease)
		return 0, nil
	}
	for {
		token, err := ask(ctx, &l.server, func() int64 {
			if l.holder != "" && time.Now().Before(l.expires) {
				return 0
			}
			if l.sometimes("forgets") {
				l.token = 0
			}
			l.token++
			l.holder, l.expires = holder, time.Now().Add(lease)
			if l.bug == "early" {
				l.expires = time.Now().Add(lease * 2 / 3)
			}
			return l.token
		})
		if token != 0 || err != nil {
			return token, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (l *lock) Unlock(ctx context.Context, holder string) error {
	return l.call(ctx, func() {
		if l.holder == holder || l.bug == "anyone" {
			l.holder = ""
		}
	})
}

func TestLock(t *testing.T) {
	sweep(t, func(w *sim.World, bug string) {
		l := new(lock)
		l.start(w, bug)
		workloads.Lock(w, func(int) workloads.Locker { return l }, workloads.Lease(lease), workloads.Operations(50))
	}, map[string][]string{
		"anyone": {workloads.OneHolder}, "early": {workloads.OneHolder}, "forgets": {workloads.TokensGrow}, "slow": {workloads.Recovers},
	})
}
