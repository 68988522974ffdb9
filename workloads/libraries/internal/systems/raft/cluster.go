package raft

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

// A replica is a node, and what its latest boot started.
type replica struct {
	*sim.Node
	server  raft.Server
	raft    *raft.Raft
	machine *machine
}

// leads returns nil if a majority takes the replica for its leader.
func (r *replica) leads() (err error) {
	if down := r.Do(func() { err = r.raft.VerifyLeader().Error() }); down != nil {
		return down
	}
	return err
}

// apply offers a command, and returns its index once it is committed.
func (r *replica) apply(command string) (int64, error) {
	var index uint64
	err := workloads.ErrRejected // if the node is down
	_ = r.Do(func() {
		err = sim.ErrDown // if it dies meanwhile
		future := r.raft.Apply([]byte(command), time.Second)
		if err = future.Error(); err == nil {
			index = future.Index()
		}
	})
	if errors.Is(err, raft.ErrNotLeader) {
		return 0, fmt.Errorf("%w: %w", workloads.ErrRejected, err)
	}
	return int64(index), err
}

// noFastPath sends heartbeats through raft's main loop, like every other message.
type noFastPath struct{ *raft.NetworkTransport }

func (noFastPath) SetHeartbeatHandler(func(raft.RPC)) {}

// A cluster is three replicas.
type cluster []*replica

// boot returns once there is a leader.
func (wl Workload) boot(w *sim.World) (replicas cluster) {
	var members raft.Configuration
	for _, name := range []string{"a", "b", "c"} {
		members.Servers = append(members.Servers, raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(name + ":7000")})
	}
	for _, self := range members.Servers {
		r := &replica{server: self}
		// These stand for the disk, so they outlive a boot.
		store, snapshots := raft.NewInmemStore(), raft.SnapshotStore(raft.NewInmemSnapshotStore())
		r.Node = w.Node(string(self.ID), func(context.Context) {
			config := raft.DefaultConfig()
			config.LocalID, config.LogLevel = self.ID, "off"
			if wl.Snapshots {
				// By default the first snapshot comes after 8,192 entries, which no run comes near.
				config.SnapshotThreshold, config.TrailingLogs, config.SnapshotInterval = 16, 16, time.Second
				// The store in memory drops its snapshot as the next begins, so it cannot stand for a disk here.
				files, err := raft.NewFileSnapshotStore("/data", 2, io.Discard)
				sim.Always(err == nil, "the snapshot store opens", err)
				snapshots = files
			}
			address, err := net.ResolveTCPAddr("tcp", string(self.Address))
			sim.Always(err == nil, "a node's name resolves", err)
			tcp, err := raft.NewTCPTransport(":7000", address, 3, 10*time.Second, io.Discard)
			sim.Always(err == nil, "a replica listens", err)
			var transport raft.Transport = tcp
			if wl.NoFastPath {
				transport = noFastPath{tcp}
			}
			err = raft.BootstrapCluster(config, store, store, snapshots, transport, members)
			sim.Always(err == nil || errors.Is(err, raft.ErrCantBootstrap), "a replica is bootstrapped once", err)
			r.machine = &machine{name: string(self.ID), contradicted: func() bool { return contradicts(store, snapshots) }}
			r.raft, err = raft.NewRaft(config, r.machine, store, store, snapshots, transport)
			sim.Always(err == nil, "a replica starts", err)
		})
		replicas = append(replicas, r)
	}
	for !slices.ContainsFunc(replicas, func(r *replica) bool { return r.leads() == nil }) {
		time.Sleep(100 * time.Millisecond)
	}
	return replicas
}

// contradicts tells whether the log has an entry of another term where the latest snapshot ends.
func contradicts(logs raft.LogStore, snapshots raft.SnapshotStore) bool {
	list, err := snapshots.List()
	if err != nil || len(list) == 0 {
		return false
	}
	var log raft.Log
	return logs.GetLog(list[0].Index, &log) == nil && log.Term != list[0].Term
}
