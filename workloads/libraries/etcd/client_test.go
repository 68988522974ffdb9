package etcd

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

func dial(member string) *clientv3.Client {
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{member + clientPort}, Logger: zap.NewNop()})
	sim.Always(err == nil, "a client starts", err)
	return client
}

// memberOf keeps a client to one member, so a member that is cut off still gets calls, and each must recover.
func memberOf(client int) string { return memberNames[client%len(memberNames)] }

// connector makes a workload's connect function. That closes the client's last connection.
func connector[C any](adapt func(client int, conn *clientv3.Client) C) func(int) C {
	var last sync.Map
	return func(client int) C {
		conn := dial(memberOf(client))
		if old, ok := last.Swap(client, conn); ok {
			old.(*clientv3.Client).Close()
		}
		return adapt(client, conn)
	}
}

type kv struct {
	conn  *clientv3.Client
	reads []clientv3.OpOption
}

func connectKV(reads ...clientv3.OpOption) func(int) workloads.KV {
	return connector(func(_ int, conn *clientv3.Client) workloads.KV { return kv{conn, reads} })
}

// keepKV has each client keep its connection after an error, so that its next calls wait at a member that is paused.
func keepKV() func(int) workloads.KV {
	var conns sync.Map
	return func(client int) workloads.KV {
		conn, _ := conns.LoadOrStore(client, sync.OnceValue(func() *clientv3.Client { return dial(memberOf(client)) }))
		return kv{conn: conn.(func() *clientv3.Client)()}
	}
}

func (k kv) Get(ctx context.Context, key string) (string, error) {
	answer, err := k.conn.Get(ctx, key, k.reads...)
	if err != nil || len(answer.Kvs) == 0 {
		return "", err
	}
	return string(answer.Kvs[0].Value), nil
}

func (k kv) Put(ctx context.Context, key, value string) error {
	_, err := k.conn.Put(ctx, key, value)
	return err
}

func (k kv) CompareAndSwap(ctx context.Context, key, old, value string) (bool, error) {
	holds := clientv3.Compare(clientv3.Value(key), "=", old)
	if old == "" {
		holds = clientv3.Compare(clientv3.Version(key), "=", 0)
	}
	answer, err := k.conn.Txn(ctx).If(holds).Then(clientv3.OpPut(key, value)).Commit()
	return err == nil && answer.Succeeded, err
}

const recordPrefix = "records/"

// records is a log that has a key for each record, whose offset is its revision. No key is written twice, so a
// later write cannot hide a lost one.
type records struct{ conn *clientv3.Client }

func connectRecords() func(int) workloads.LogClient {
	return connector(func(_ int, conn *clientv3.Client) workloads.LogClient { return records{conn} })
}

func (r records) Append(ctx context.Context, value string) (int64, error) {
	answer, err := r.conn.Put(ctx, recordPrefix+value, value)
	if err != nil {
		return 0, err
	}
	return answer.Header.Revision, nil
}

func (r records) Read(ctx context.Context, from int64) (found []workloads.Record, _ error) {
	answer, err := r.conn.Get(ctx, recordPrefix, clientv3.WithPrefix(), clientv3.WithMinModRev(from),
		clientv3.WithSort(clientv3.SortByModRevision, clientv3.SortAscend))
	if err != nil {
		return nil, err
	}
	for _, pair := range answer.Kvs {
		found = append(found, workloads.Record{Offset: pair.ModRevision, Value: string(pair.Value)})
	}
	return found, nil
}

// watched is that log, as a watch has delivered it.
type watched struct {
	records
	*watch
}

// A watch lasts for the whole run, on a connection of its own.
type watch struct {
	mu     sync.Mutex
	events []workloads.Record
}

func connectWatched() func(int) workloads.LogClient {
	var watches sync.Map
	return connector(func(client int, conn *clientv3.Client) workloads.LogClient {
		w, running := watches.LoadOrStore(client, new(watch))
		if !running {
			go w.(*watch).follow(dial(memberOf(client)))
		}
		return watched{records{conn}, w.(*watch)}
	})
}

func (w *watch) follow(conn *clientv3.Client) {
	for answer := range conn.Watch(context.Background(), recordPrefix, clientv3.WithPrefix(), clientv3.WithRev(1)) {
		sim.Always(answer.Err() == nil, "a watch goes on", answer.Err())
		w.mu.Lock()
		for _, event := range answer.Events {
			w.events = append(w.events, workloads.Record{Offset: event.Kv.ModRevision, Value: string(event.Kv.Value)})
		}
		w.mu.Unlock()
	}
}

func (w watched) Read(_ context.Context, from int64) ([]workloads.Record, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	first := slices.IndexFunc(w.events, func(r workloads.Record) bool { return r.Offset >= from })
	if first < 0 {
		return nil, nil
	}
	return slices.Clone(w.events[first:]), nil
}

// stm runs transactions with the client's software transactional memory.
type stm struct{ conn *clientv3.Client }

func connectSTM() func(int) workloads.Store {
	return connector(func(_ int, conn *clientv3.Client) workloads.Store { return stm{conn} })
}

func (s stm) Transact(ctx context.Context, body func(workloads.KV) error) error {
	_, err := concurrency.NewSTM(s.conn, func(tx concurrency.STM) error { return body(stmKV{tx}) }, concurrency.WithAbortContext(ctx))
	return err
}

type stmKV struct{ tx concurrency.STM }

func (s stmKV) Get(_ context.Context, key string) (string, error) { return s.tx.Get(key), nil }

func (s stmKV) Put(_ context.Context, key, value string) error {
	s.tx.Put(key, value)
	return nil
}

const leaseTTL = 5 * time.Second

// mutex is the client's lock. Each holder has a lease of its own, and gives the lock up by revoking that.
type mutex struct {
	conn   *clientv3.Client
	leases *sync.Map
}

func connectMutex() func(int) workloads.Locker {
	leases := new(sync.Map)
	return connector(func(_ int, conn *clientv3.Client) workloads.Locker { return mutex{conn, leases} })
}

func (m mutex) Lock(ctx context.Context, holder string) (int64, error) {
	session, err := concurrency.NewSession(m.conn, concurrency.WithTTL(int(leaseTTL.Seconds())), concurrency.WithContext(ctx))
	if err != nil {
		return 0, err
	}
	defer session.Orphan()
	m.leases.Store(holder, session.Lease())
	lock := concurrency.NewMutex(session, "lock")
	if err := lock.Lock(ctx); err != nil {
		return 0, err
	}
	return lock.Header().Revision, nil
}

func (m mutex) Unlock(ctx context.Context, holder string) error {
	lease, granted := m.leases.Load(holder)
	if !granted {
		return nil
	}
	_, err := m.conn.Revoke(ctx, lease.(clientv3.LeaseID))
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return nil
	}
	return err
}
