//go:build linux && (amd64 || arm64)

package chaos

import (
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/draw"
)

// A fault shows a bug only if the system has done some work since the last one. How much work a second holds differs
// a thousandfold among systems, so a harsh run times its faults by the actions of World.Repeat as well as by the clock.

// A rhythm is how a harsh run's faults and actions take turns.
type rhythm struct {
	// pace, unless it is zero, has the faults that aim at disks also come due in one of so many actions.
	pace int
	// pacesAll has the other faults that can aim do so too, though less often.
	pacesAll bool
	// rests lets actions go by before the first node is taken down, and after one has come back.
	rests bool
	// spares holds a fault back while others may already have cut off a majority of the servers.
	spares bool
	// brisk cuts the gaps between actions, where faults are too short to need them.
	brisk bool
}

func drawRhythm(stream *draw.Stream) rhythm {
	return rhythm{
		pace:     draw.Pick(stream, 2, 4, 8),
		pacesAll: stream.OneIn(2),
		rests:    !stream.OneIn(6),
		spares:   !stream.OneIn(4),
		brisk:    !stream.OneIn(4),
	}
}

// progress is how far the workload is with its actions.
type progress struct {
	begun bool
	// left is how many are to come, and rest how many of those before another node may be taken down.
	left, rest int
	// lastAt is when the latest began.
	lastAt int64
}

// longestLull is how long a rest lasts with no new action, since the workload may be waiting for a fault.
const longestLull = 10 * time.Second

func (p *progress) restsAt(at int64) bool {
	return p.rest > 0 && at-p.lastAt < int64(longestLull)
}

// countAction is called when an action has begun, with the number that are to follow it.
func (c *Chaos) countAction(left int) {
	p := &c.progress
	p.left, p.rest = left, max(0, min(p.rest-1, left))
	p.lastAt = c.timeline.Now
	if !p.begun {
		p.begun = true
		for _, s := range c.sources {
			s.beginRest()
		}
	}
}

// beginRest draws a rest of up to a quarter of the actions that are left. Half the time there is none, since other bugs
// need one death right after another.
func (s *source) beginRest() {
	p := &s.chaos.progress
	if s.chaos.temper.rests && s.draws && s.family.takesDown && p.rest == 0 && s.stream.OneIn(2) {
		p.rest = int(s.stream.Scale(1, int64(max(1, p.left/4)))) - 1
	}
}

// keepPace is called when an action has begun.
func (s *source) keepPace() {
	// Faults that aim at no disk operation mostly need a timeout to pass, and so leave room for fewer.
	const slower = 4
	c := s.chaos
	switch {
	case c.temper.pace == 0 || !s.draws || s.stage != resting:
	case s.seesDisk:
		if s.stream.OneIn(c.temper.pace) {
			s.watch()
		}
	case c.temper.pacesAll && s.family.aims && c.progress.rest == 0 && s.stream.OneIn(slower*c.temper.pace):
		s.strikeAction()
	}
}

// isHeldBack tells whether the fault that has come due would break the run's rhythm.
func (s *source) isHeldBack() bool {
	c := s.chaos
	if s.victim != nil {
		return false
	}
	return c.progress.restsAt(s.due) && s.family.takesDown && !s.broughtOn || c.temper.spares && s.isCrowdedOut()
}

// isCrowdedOut counts the faults in force that cut a node off, and the source's own.
func (s *source) isCrowdedOut() bool {
	count := 0
	for _, f := range s.chaos.active {
		if family := f.source.family; family.takesDown || family.onLinks || f.source == s && !family.countsItself {
			count++
		}
	}
	return count > max(1, len(s.chaos.servers)/2)
}

// leastGap is the shortest mean gap that a plain seed draws.
const leastGap = 3 * time.Millisecond

// Pace implements script.Injector. Idle time costs CPU time too, and is of most use while a fault runs its course.
func (c *Chaos) Pace(drawn time.Duration) time.Duration {
	if !c.temper.brisk {
		return drawn
	}
	longest := leastGap
	for _, s := range c.sources {
		if s.For == 0 {
			return drawn
		}
		longest = max(longest, s.For)
	}
	return min(drawn, longest)
}
