package raft

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/seedsweep/seedsweep/sim"
)

// A replica is a node, and what its latest boot started.
type replica struct {
	*sim.Node
	raft    *raft.Raft
	machine *machine
}

// A wrapper chooses what raft sees of its transport.
type wrapper func(*raft.NetworkTransport) raft.Transport

// boot starts three replicas, which report what they apply to h.
func boot(w *sim.World, h *history, wrap wrapper) (replicas []*replica) {
	var members raft.Configuration
	for _, name := range []string{"a", "b", "c"} {
		members.Servers = append(members.Servers, raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(name + ":7000")})
	}
	for _, self := range members.Servers {
		r := &replica{}
		// These stand for the disk, so they outlive a boot.
		store, snapshots := raft.NewInmemStore(), raft.NewInmemSnapshotStore()
		r.Node = w.Node(string(self.ID), func(context.Context) {
			config := raft.DefaultConfig()
			config.LocalID, config.LogLevel = self.ID, "off"
			address, err := net.ResolveTCPAddr("tcp", string(self.Address))
			sim.Always(err == nil, "a node's name resolves", err)
			transport, err := raft.NewTCPTransport(":7000", address, 3, 10*time.Second, io.Discard)
			sim.Always(err == nil, "a replica listens", err)
			err = raft.BootstrapCluster(config, store, store, snapshots, transport, members)
			sim.Always(err == nil || errors.Is(err, raft.ErrCantBootstrap), "a replica is bootstrapped once", err)
			r.machine = &machine{name: string(self.ID), history: h}
			r.raft, err = raft.NewRaft(config, r.machine, store, store, snapshots, wrap(transport))
			sim.Always(err == nil, "a replica starts", err)
		})
		replicas = append(replicas, r)
	}
	return replicas
}

// A history is the one sequence of commands that every replica must follow.
type history struct {
	mu      sync.Mutex
	entries []entry
}

// An entry is a command, and the replica that was first to apply it.
type entry struct{ command, by string }

// A machine is a replica's state machine. It starts afresh at each boot, and raft replays the log into it.
type machine struct {
	name    string
	history *history
	applied int // guarded by history.mu
}

const sameSequence = "replicas apply the same sequence"

// Apply checks the command against the history, or extends it.
func (m *machine) Apply(log *raft.Log) any {
	h := m.history
	h.mu.Lock()
	defer h.mu.Unlock()
	command := string(log.Data)
	if m.applied == len(h.entries) {
		h.entries = append(h.entries, entry{command, m.name})
	}
	first := h.entries[m.applied]
	sim.Always(first.command == command, sameSequence,
		"index", log.Index, "term", log.Term, m.name, command, first.by, first.command)
	m.applied++
	return nil
}

// has tells whether some replica has applied a command.
func (h *history) has(command string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.ContainsFunc(h.entries, func(e entry) bool { return e.command == command })
}

// behind returns how many commands of the history the machine has yet to apply.
func (m *machine) behind() int {
	m.history.mu.Lock()
	defer m.history.mu.Unlock()
	return len(m.history.entries) - m.applied
}

// By default raft takes a snapshot after 8,192 entries, which no run comes near.
var errNoSnapshots = errors.New("this state machine has no snapshots")

func (*machine) Snapshot() (raft.FSMSnapshot, error) { return nil, errNoSnapshots }
func (*machine) Restore(io.ReadCloser) error         { return errNoSnapshots }
