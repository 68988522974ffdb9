package raft

import (
	"testing"
	"time"

	"github.com/hashicorp/raft"
)

// TestFollowerCommitsPastTheRequest shows the second bug of README.md without the simulation. A
// follower may commit only entries that a request has shown to match the leader's. This one commits more.
func TestFollowerCommitsPastTheRequest(t *testing.T) {
	config := raft.DefaultConfig()
	config.LocalID, config.LogLevel = "follower", "off"
	address, transport := raft.NewInmemTransport("follower")
	store := raft.NewInmemStore()
	follower, err := raft.NewRaft(config, &machine{}, store, store, raft.NewInmemSnapshotStore(), transport)
	if err != nil {
		t.Fatal(err)
	}
	defer follower.Shutdown()
	_, leaders := raft.NewInmemTransportWithTimeout("leaders", time.Minute)
	leaders.Connect(address, transport)

	header := raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, Addr: []byte("leaders")}
	for _, request := range []raft.AppendEntriesRequest{
		// The first leader's second entry reaches no majority.
		{RPCHeader: header, Term: 1, Entries: []*raft.Log{{Index: 1, Term: 1, Data: []byte("shared")}, {Index: 2, Term: 1, Data: []byte("stale")}}},
		// The next leader has committed another entry in its place, and has yet to send it.
		{RPCHeader: header, Term: 2, PrevLogEntry: 1, PrevLogTerm: 1, LeaderCommitIndex: 2},
	} {
		var response raft.AppendEntriesResponse
		if err := leaders.AppendEntries(config.LocalID, address, &request, &response); err != nil || !response.Success {
			t.Fatalf("term %d: got %+v, %v", request.Term, response, err)
		}
	}
	if got := follower.CommitIndex(); got != 2 {
		t.Errorf("the follower committed up to %d; v1.7.3 goes on to the stale entry 2", got)
	}
}
