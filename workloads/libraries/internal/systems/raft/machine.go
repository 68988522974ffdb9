package raft

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

// A machine is a replica's state machine. It starts afresh at each boot, and raft rebuilds it.
type machine struct {
	name string
	// contradicted tells whether the replica's log disagrees with its latest snapshot.
	contradicted func() bool

	mu sync.Mutex
	snapshot
	// repeats counts the snapshots in a row that have told it nothing new.
	repeats int
}

// A snapshot is what a machine has applied. An empty command is only load, and leaves no record.
type snapshot struct {
	Index   uint64
	Records []workloads.Record
}

func (m *machine) Apply(log *raft.Log) any {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.Index = log.Index
	if len(log.Data) > 0 {
		m.Records = append(m.Records, workloads.Record{Offset: int64(log.Index), Value: string(log.Data)})
	}
	return nil
}

func (m *machine) read(from int64) []workloads.Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := slices.IndexFunc(m.Records, func(r workloads.Record) bool { return r.Offset >= from })
	if first < 0 {
		return nil
	}
	return m.Records[first:]
}

func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.snapshot, nil
}

// maxRepeats is far more than lost answers can cause. Without a limit, a run that loops takes minutes to time out.
const maxRepeats = 50

func (m *machine) Restore(from io.ReadCloser) error {
	var s snapshot
	if err := json.NewDecoder(from).Decode(&s); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.Index != m.Index {
		m.snapshot, m.repeats = s, 0
		return nil
	}
	m.repeats++
	if m.repeats == maxRepeats {
		// Two bugs have this symptom. A name for each keeps one from shrinking into the other.
		name := SnapshotsEnd
		if m.contradicted() {
			name += ": its log contradicts the snapshot"
		}
		sim.Always(false, name, "replica", m.name, "index", s.Index)
	}
	return nil
}

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	if err := json.NewEncoder(sink).Encode(s); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (snapshot) Release() {}
