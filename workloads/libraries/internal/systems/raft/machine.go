package raft

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/seedsweep/seedsweep/sim"
)

// A history is the one sequence of commands that every replica must follow.
type history struct {
	mu      sync.Mutex
	entries []entry
	term    uint64 // of the last entry
}

// An entry is a command, and the replica that was first to apply it.
type entry struct{ command, by string }

// A machine is a replica's state machine. It starts afresh at each boot, and raft rebuilds it.
type machine struct {
	name    string
	history *history
	applied int // guarded by history.mu
	// repeats counts the snapshots in a row that have told it nothing new.
	repeats int
	// contradicted tells whether the replica's log disagrees with its latest snapshot.
	contradicted func() bool
}

// Apply checks the command against the history, or extends it.
func (m *machine) Apply(log *raft.Log) any {
	h := m.history
	h.mu.Lock()
	defer h.mu.Unlock()
	command := string(log.Data)
	if m.applied == len(h.entries) {
		h.entries = append(h.entries, entry{command, m.name})
		h.term = log.Term
	}
	first := h.entries[m.applied]
	sim.Always(first.command == command, SameSequence,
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

// A snapshot is how many commands a machine has applied. The history has the rest.
type snapshot int

func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	m.history.mu.Lock()
	defer m.history.mu.Unlock()
	return snapshot(m.applied), nil
}

// maxRepeats is far more than lost answers can cause. Without a limit, a run that loops takes minutes to time out.
const maxRepeats = 50

func (m *machine) Restore(from io.ReadCloser) error {
	var applied int
	if _, err := fmt.Fscanln(from, &applied); err != nil {
		return err
	}
	m.history.mu.Lock()
	defer m.history.mu.Unlock()
	if applied != m.applied {
		m.applied, m.repeats = applied, 0
		return nil
	}
	if m.repeats++; m.repeats == maxRepeats {
		// Two bugs have this symptom. A name for each keeps one from shrinking into the other.
		name := SnapshotsEnd
		if m.contradicted() {
			name += ": its log contradicts the snapshot"
		}
		sim.Always(false, name, "replica", m.name, "commands", applied)
	}
	return nil
}

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	if _, err := fmt.Fprintln(sink, int(s)); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (snapshot) Release() {}
