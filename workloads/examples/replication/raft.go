package replication

import "math/rand/v2"

// electionTicks is the shortest silence that starts an election. The longest is about twice that.
const electionTicks = 4

// raft promises that writes and reads are linearizable. A generation is Raft's term.
type raft struct {
	*replica
	ticksLeft int
	// votes are those won in the generation campaign.
	votes    map[string]bool
	campaign int
}

func newRaft(r *replica) *raft {
	n := &raft{replica: r}
	n.wait()
	return n
}

func (n *raft) wait() { n.ticksLeft = electionTicks + rand.N(electionTicks) }

func (n *raft) committed() int { return n.onFollowers(len(n.Servers) / 2) }

func (n *raft) readsThroughLog() bool { return n.Bug != ReadWithoutQuorum }

func (n *raft) tick() {
	if n.leads() {
		return
	}
	if n.ticksLeft--; n.ticksLeft > 0 {
		return
	}
	n.wait()
	n.join(n.Generation + 1)
	n.Vote, n.votes, n.campaign = n.self, map[string]bool{n.self: true}, n.Generation
	for _, addr := range n.Servers {
		if addr != n.self {
			n.send(addr, message{Kind: kindCampaign, Position: n.Log.last()})
		}
	}
}

func (n *raft) receive(m message) {
	switch m.Kind {
	case kindAppend, kindCopy:
		n.wait()
	case kindCampaign:
		upToDate := m.Position.compare(n.Log.last()) >= 0 || n.Bug == VoteForAnyLog
		if upToDate && (n.Vote == "" || n.Vote == m.From) {
			n.Vote = m.From
			n.wait()
			n.send(m.From, message{Kind: kindVote})
		}
	case kindVote:
		if n.campaign == n.Generation && !n.leads() {
			if n.votes[m.From] = true; len(n.votes) > len(n.Servers)/2 {
				n.lead()
			}
		}
	}
}
