// Package replication is a key-value store over UDP with a choice of four replication protocols. It is
// ordinary Go that knows nothing of seedsweep; the workloads are in its tests.
//
// All four keep a log, which the leader of a generation ships to its followers. They differ in when an
// entry is committed, how a read is answered, and who leads next.
package replication

import "time"

const (
	// Tick is the time between a leader's heartbeats.
	Tick = 50 * time.Millisecond
	// Retention is how many committed entries a log keeps. A follower further behind needs a full copy.
	Retention = 4
)

// A Protocol is a way to replicate.
type Protocol int

const (
	// Async acknowledges a write at once and ships it later, as Redis does.
	Async Protocol = iota
	// Shipping waits for any one standby, as PostgreSQL can.
	Shipping
	// InSync waits for every in-sync replica, as Kafka does with acks=all.
	InSync
	// Raft waits for a majority, and elects its own leaders.
	Raft
)

func (p Protocol) String() string { return [...]string{"async", "shipping", "insync", "raft"}[p] }

// A Bug is a planted mistake. The zero value is none.
type Bug int

const (
	// ResumeByOffset resumes shipping at a follower's index, whichever generation wrote that entry.
	ResumeByOffset Bug = iota + 1
	// PromoteAnyStandby fails over without comparing the standbys' logs.
	PromoteAnyStandby
	// UncleanElection fails over to a replica that may not be in sync.
	UncleanElection
	// ReadWithoutQuorum lets a Raft leader answer reads without learning that it still leads.
	ReadWithoutQuorum
	// VoteForAnyLog lets a Raft node vote for a candidate whose log is behind its own.
	VoteForAnyLog
)

// Config is what every part of a cluster agrees on.
type Config struct {
	Protocol Protocol
	Bug      Bug
	// Servers are the addresses of the three servers.
	Servers []string
	// Controller is the address of the [Controller]. Raft has no use for one.
	Controller string
}

// rules are what sets one protocol apart. A replica calls them from its one goroutine.
type rules interface {
	// tick is called every Tick, in any role.
	tick()
	// receive sees each message from a peer or the controller that is of the current generation.
	receive(m message)
	// committed returns the index up to which a leader's log is safe.
	committed() int
	// readsThroughLog tells whether a read must wait for an entry of its own to be committed.
	readsThroughLog() bool
}

func (p Protocol) rules(r *replica) rules {
	switch p {
	case Async:
		return async{appointed{r}}
	case Shipping:
		return shipping{appointed{r}}
	case InSync:
		return &inSync{appointed: appointed{r}}
	}
	return newRaft(r)
}
