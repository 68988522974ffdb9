package replication

import (
	"encoding/json"
	"errors"
	"net"
	"slices"
	"sync"
)

var errNoSuccessor = errors.New("no server that answered is safe to promote")

// appointed has the rules common to protocols whose leaders the controller picks.
type appointed struct{ *replica }

func (appointed) tick()                 {}
func (appointed) readsThroughLog() bool { return false }

func (a appointed) receive(m message) {
	if a.promotes(m) {
		a.lead()
	}
}

// promotes is false for an order that was obeyed already, even before a restart.
func (a appointed) promotes(m message) bool {
	return m.Kind == kindPromote && a.Log.last().Generation < m.Generation
}

// A Controller appoints leaders, as Sentinel, Patroni or Kafka's controller would. It stands for a service
// that is itself replicated, so it keeps nothing on disk and must not crash.
type Controller struct {
	config Config

	mu         sync.Mutex
	generation int
	leader     string
	inSync     membership
}

// NewController returns the controller of a cluster that has no leader yet.
func NewController(config Config) *Controller {
	return &Controller{config: config, inSync: membership{Members: config.Servers}}
}

// Serve records the current leader's changes to the in-sync replicas, until reading from conn fails.
func (c *Controller) Serve(conn net.PacketConn) error {
	buf := make([]byte, maxMessage)
	for {
		n, from, err := conn.ReadFrom(buf)
		if err != nil {
			return err
		}
		var m message
		if json.Unmarshal(buf[:n], &m) == nil && m.Kind == kindInSync && c.accept(m) {
			_, _ = conn.WriteTo(m.encode(), from) // if this is lost, the leader asks again
		}
	}
}

func (c *Controller) accept(m message) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.Generation != c.generation || m.InSync.Version < c.inSync.Version {
		return false
	}
	c.inSync = m.InSync
	return true
}

// Failover starts a generation under another leader. It tells the old one nothing, as if that were out
// of reach. After an error there may be no leader until it is called again.
func (c *Controller) Failover() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.generation++
	// A fenced server refuses the old leader, so the position that it reports is final.
	var fenced []message
	for _, addr := range c.config.Servers {
		if addr == c.leader {
			continue
		}
		if reply, err := call(addr, message{Kind: kindFence, Generation: c.generation}, Tick); err == nil {
			fenced = append(fenced, reply)
		}
	}
	candidates := c.candidates(fenced)
	if len(candidates) == 0 {
		return errNoSuccessor
	}
	c.leader = candidates[0].From
	_, err := call(c.leader, message{Kind: kindPromote, Generation: c.generation, InSync: c.inSync}, Tick)
	return err
}

// candidates returns those of the fenced servers that may lead, the best first.
func (c *Controller) candidates(fenced []message) []message {
	switch {
	case c.config.Bug == PromoteAnyStandby || c.config.Bug == UncleanElection:
		return fenced
	case c.config.Protocol == InSync:
		return slices.DeleteFunc(fenced, func(m message) bool { return !slices.Contains(c.inSync.Members, m.From) })
	case c.config.Protocol == Shipping && len(fenced) < len(c.config.Servers)-1:
		return nil
	}
	slices.SortStableFunc(fenced, func(a, b message) int { return b.Position.compare(a.Position) })
	return fenced
}
