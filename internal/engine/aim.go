//go:build linux && (amd64 || arm64)

package engine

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

func (s *faultSource) watch() {
	s.stage, s.passes = watching, s.stream.Between(0, draw.Pick[int64](&s.stream, 2, 8, 32))
}

// takes tells whether the source takes this chance.
func (s *faultSource) takes() bool {
	s.passes--
	return s.passes < 0
}

func (s *faultSource) strike(delay int64, mark *node) {
	s.stage, s.mark = striking, mark
	s.scheduleAt(s.engine.timeline.Now+delay, time.Microsecond)
}

// aimFaults is called when an action begins.
func (e *Engine) aimFaults() {
	for _, s := range e.sources {
		// Where there is a disk to aim at, that is the better mark three times in four.
		if s.stage == watching && (!s.seesDisk || s.stream.OneIn(4)) && s.takes() {
			s.strike(s.stream.Scale(int64(10*time.Microsecond), int64(10*time.Millisecond)), nil)
		}
	}
}

// DiskBusy implements kernel.Owner.
func (e *Engine) DiskBusy(m *kernel.Machine, duration int64) {
	for _, s := range e.sources {
		if s.seesDisk = s.family.aimsAtDisk; s.seesDisk && s.stage == watching {
			if i := slices.IndexFunc(s.targets(), func(n *node) bool { return n.machine == m }); i >= 0 && s.takes() {
				s.strike(s.stream.Between(0, duration*9/10), s.targets()[i])
			}
		}
	}
}

// watchBoot sometimes makes sources due when a node boots. Recovery code runs seldom, and is seldom tested.
func (e *Engine) watchBoot() {
	for _, s := range e.sources {
		if s.aimed && s.family.aimsAtDisk && s.event.Scheduled() && s.stage == resting && s.stream.OneIn(3) {
			s.watch()
		}
	}
}
