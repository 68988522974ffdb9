package replication

import "slices"

const (
	// LagTicks is for how many ticks an in-sync replica may be behind.
	LagTicks = 4
	// minInSync counts the leader. With fewer replicas than this, writes wait.
	minInSync = 2
)

// A membership is the in-sync replicas, with the leader. Version counts changes.
type membership struct {
	Version int
	Members []string
}

// inSync promises that acknowledged writes survive. Every in-sync replica has them, so any may lead next.
// The controller has the last word on which those are. Reads may be stale, even a leader's.
type inSync struct {
	appointed
	// proposed differs from agreed while the controller has yet to answer.
	agreed, proposed membership
	lag              map[string]int
}

func (s *inSync) receive(m message) {
	switch {
	case s.promotes(m):
		s.agreed, s.proposed, s.lag = m.InSync, m.InSync, map[string]int{}
		s.lead()
	case m.Kind == kindInSync && m.InSync.Version == s.proposed.Version:
		s.agreed = s.proposed
	}
}

// committed is the high watermark. It waits for both sets, since the controller may hold either.
func (s *inSync) committed() int {
	watermark := s.Log.last().Index
	for _, f := range s.followers {
		if slices.Contains(s.agreed.Members, f.addr) || slices.Contains(s.proposed.Members, f.addr) {
			watermark = min(watermark, s.matched(f))
		}
	}
	return watermark
}

func (s *inSync) tick() {
	for _, f := range s.followers {
		if s.lag[f.addr]++; s.matched(f) == s.Log.last().Index {
			s.lag[f.addr] = 0
		}
		if s.proposed.Version == s.agreed.Version {
			s.review(f.addr)
		}
	}
	if s.leads() && s.proposed.Version != s.agreed.Version {
		s.send(s.Controller, message{Kind: kindInSync, InSync: s.proposed})
	}
}

// review proposes to add a follower that has caught up, or to remove one that lags.
func (s *inSync) review(addr string) {
	members := s.agreed.Members
	switch i := slices.Index(members, addr); {
	case i < 0 && s.lag[addr] == 0:
		s.proposed = membership{s.agreed.Version + 1, append(slices.Clip(members), addr)}
	case i >= 0 && s.lag[addr] > LagTicks && len(members) > minInSync:
		s.proposed = membership{s.agreed.Version + 1, slices.Concat(members[:i], members[i+1:])}
	}
}
