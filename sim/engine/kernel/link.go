//go:build linux && (amd64 || arm64)

package kernel

import (
	"time"

	"github.com/seedsweep/seedsweep/sim/engine/bridge"
	"github.com/seedsweep/seedsweep/sim/engine/draw"
)

// Conditions are what every link between two machines is like. Loopback is instant and loses nothing.
type Conditions bridge.Link

// SetConditions sets the conditions of every link. Delays that are both zero mean the default.
func (k *Kernel) SetConditions(c Conditions) {
	if c.MinDelay == 0 && c.MaxDelay == 0 {
		c.MinDelay, c.MaxDelay = 100*time.Microsecond, 2*time.Millisecond
	}
	c.MaxDelay = max(c.MinDelay, c.MaxDelay)
	k.conditions = c
}

// StopLosses makes links stop losing, repeating and reordering datagrams.
func (k *Kernel) StopLosses() {
	k.SetConditions(Conditions{MinDelay: k.conditions.MinDelay, MaxDelay: k.conditions.MaxDelay})
}

// A link is the path from one machine to another, in that direction.
type link struct {
	from, to *Machine
	// cutByHand is the workload's own partition, and cuts counts those of Chaos.
	cutByHand bool
	cuts      int
	// lossy sums the percentages of the Drops faults in force.
	lossy     int
	datagrams draw.Stream
}

func (m *Machine) linkTo(to *Machine) *link {
	for len(m.links) <= to.index {
		m.links = append(m.links, nil)
	}
	if m.links[to.index] == nil {
		m.links[to.index] = &link{from: m, to: to, datagrams: m.kernel.draws.Stream(draw.Mix(m.key, to.key))}
	}
	return m.links[to.index]
}

func (l *link) cut() bool { return l.cutByHand || l.cuts > 0 }

// delay draws how long something takes to cross the link.
func (l *link) delay(stream *draw.Stream) int64 {
	c := &l.from.kernel.conditions
	return stream.Between(int64(c.MinDelay), int64(c.MaxDelay))
}

// CutByHand cuts or heals the link to another machine, and tells whether that changed anything.
func (m *Machine) CutByHand(to *Machine, cut bool) bool {
	l := m.linkTo(to)
	changed := l.cutByHand != cut
	l.cutByHand = cut
	return changed
}

// Cut adds a fault that cuts the link to another machine, or with -1 takes one away.
func (m *Machine) Cut(to *Machine, delta int) { m.linkTo(to).cuts += delta }

// Lose adds to the percentage of datagrams that the link to another machine mistreats.
func (m *Machine) Lose(to *Machine, percent int) { m.linkTo(to).lossy += percent }
