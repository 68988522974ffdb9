package raft

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/hashicorp/raft"

	"github.com/seedsweep/seedsweep/sim"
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

// noFastPath sends heartbeats through raft's main loop, like every other message.
type noFastPath struct{ *raft.NetworkTransport }

func (noFastPath) SetHeartbeatHandler(func(raft.RPC)) {}

// boot starts three replicas, which report what they apply to h.
func (wl Workload) boot(w *sim.World, h *history) (replicas []*replica) {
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
			r.machine = &machine{name: string(self.ID), history: h, contradicted: func() bool { return contradicts(store, snapshots) }}
			r.raft, err = raft.NewRaft(config, r.machine, store, store, snapshots, transport)
			sim.Always(err == nil, "a replica starts", err)
		})
		replicas = append(replicas, r)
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
