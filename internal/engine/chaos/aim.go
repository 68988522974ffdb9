//go:build linux && (amd64 || arm64)

package chaos

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
)

// Work takes microseconds and the gaps between it take seconds, so a fault at a random time nearly
// always finds nothing to interrupt. An aimed source, once it is due, waits for work to begin.

// aim is how far an aimed source is with its next fault.
type aim struct {
	aimed bool
	stage aimStage
	// passes is how many more chances it lets go by, and mark the node that it has chosen, if any.
	passes   int64
	mark     *node
	seesDisk bool
}

type aimStage uint8

const (
	resting aimStage = iota
	watching
	striking
)

func (s *source) watch() {
	s.stage, s.passes = watching, s.stream.Between(0, draw.Pick[int64](&s.stream, 2, 8, 32))
}

// takes tells whether the source takes this chance.
func (s *source) takes() bool {
	s.passes--
	return s.passes < 0
}

func (s *source) strike(delay int64, mark *node) {
	s.stage, s.mark = striking, mark
	s.scheduleAt(s.chaos.timeline.Now+delay, time.Microsecond)
}

// strikeAction strikes while the action that has just begun is likely to be under way.
func (s *source) strikeAction() {
	s.strike(s.stream.Scale(int64(10*time.Microsecond), int64(10*time.Millisecond)), nil)
}

// ActionBegan is called when an action of World.Repeat has, with the number that are to follow it.
func (c *Chaos) ActionBegan(left int) {
	c.countAction(left)
	for _, s := range c.sources {
		// Where there is a disk to aim at, that is the better mark three times in four.
		if s.stage == watching && (!s.seesDisk || s.stream.OneIn(4)) && s.takes() {
			s.strikeAction()
		}
		s.keepPace()
	}
}

// DiskBusy is called when a machine's disk has begun something that will take a while.
func (c *Chaos) DiskBusy(m *kernel.Machine, duration int64) {
	for _, s := range c.sources {
		s.seesDisk = s.family.aimsAtDisk
		if s.seesDisk && s.stage == watching {
			if i := slices.IndexFunc(s.targets(), func(n *node) bool { return n.machine == m }); i >= 0 && s.takes() {
				s.strike(s.stream.Between(0, duration*9/10), s.targets()[i])
			}
		}
	}
}

// NodeBooted sometimes makes sources due. Recovery code runs seldom, and is seldom tested.
func (c *Chaos) NodeBooted() {
	for _, s := range c.sources {
		if s.aimed && s.family.aimsAtDisk && s.event.Scheduled() && s.stage == resting && s.stream.OneIn(3) {
			s.watch()
		}
	}
}
