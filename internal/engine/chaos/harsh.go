//go:build linux && (amd64 || arm64)

package chaos

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/model"
)

// Most faults of a plain seed are over before anyone's timeout, or strike a node that nobody depends on, or one that
// has done nothing since the last. A harsh run wastes fewer. It keeps to the workload's On, AtMost, For and Within,
// so it does nothing that a plain seed could not.

// A temper is how a harsh run departs from a plain one, whose temper is the zero value. Each way hides some bugs,
// so each is left out of some runs.
type temper struct {
	harsh bool
	// everyFamily leaves none out.
	everyFamily bool
	// long has faults outlast timeouts.
	long bool
	// atBusiest aims faults at the server that sends the most, which in a cluster is the leader.
	atBusiest bool
	// followsUp has a fault bring on another, before its node has recovered.
	followsUp bool
	// stallsNewcomers has a fault bring on a stall of a goroutine that another server starts meanwhile.
	stallsNewcomers bool
	// deep has stalls reach far into a piece of work, which in a large program passes hundreds of places.
	deep bool
	rhythm
}

func drawTemper(draws *draw.Source) temper {
	stream := draws.Stream(draw.Key(0, "temper"))
	return temper{
		harsh:           true,
		everyFamily:     !stream.OneIn(6),
		long:            stream.OneIn(2),
		atBusiest:       !stream.OneIn(3),
		followsUp:       stream.OneIn(2),
		stallsNewcomers: stream.OneIn(3),
		deep:            stream.OneIn(2),
		rhythm:          drawRhythm(&stream),
	}
}

// streamOf returns the draws for a source. A script of a harsh run's faults makes none of them, so they must not move
// the counts at which its recipe changes seeds.
func (c *Chaos) streamOf(key uint64) draw.Stream {
	if !c.temper.harsh {
		return c.draws.Stream(key)
	}
	return c.draws.Uncounted(key)
}

// drawLength draws how long a fault lasts, if the workload has not said.
func (s *source) drawLength() time.Duration {
	if s.chaos.temper.long {
		return time.Duration(s.stream.Scale(1000, 10_000)) * time.Millisecond
	}
	return time.Duration(s.stream.Scale(10, 10_000)) * time.Millisecond
}

// markBusiest chooses the node for the fault that is about to be planned, unless something else has.
func (s *source) markBusiest() {
	if !s.chaos.temper.atBusiest || s.mark != nil {
		return
	}
	name := s.chaos.script.Busiest()
	if i := slices.IndexFunc(s.targets(), func(n *node) bool { return n.machine.Name == name }); i >= 0 && name != "" {
		s.mark = s.targets()[i]
	}
}

// isFree tells whether the source is on, and has no fault under way.
func (s *source) isFree() bool { return s.draws && s.stage != striking }

// longestFollowUp bounds the wait for a second fault, since the workload may have the first last for ever.
const longestFollowUp = 10 * time.Second

// followUp is called when a fault has had an effect. One time in three it does nothing, so that chains end.
func (c *Chaos) followUp(f *fault) {
	if !c.temper.followsUp {
		return
	}
	n := c.firstNode(&f.Fault)
	able := slices.DeleteFunc(slices.Clone(c.sources), func(s *source) bool {
		// Recovery from a disk's contents can itself be interrupted. Other faults add nothing to one of their own family.
		repeats := s.family == f.source.family && !s.seesDisk
		return repeats || !s.isFree() || !slices.Contains(s.targets(), n)
	})
	if len(able) == 0 || able[0].stream.OneIn(3) {
		return
	}
	s := draw.Pick(&able[0].stream, able...)
	s.broughtOn = true
	within := int64(min(f.For, longestFollowUp))
	if s.seesDisk && f.Kind != model.Stall {
		s.stage, s.passes = watching, s.stream.Scale(1, 8)-1
		s.scheduleNext(c.timeline.Now + within) // in case nothing comes to aim at
		return
	}
	s.strike(s.stream.Between(0, within), n)
}

// awaitNewcomer is called when a fault has had an effect. The other servers may now take on new roles, each with new
// goroutines whose first lines run at no other time.
func (c *Chaos) awaitNewcomer(f *fault) {
	if !c.temper.stallsNewcomers || f.Kind == model.Stall {
		return
	}
	struck := c.firstNode(&f.Fault)
	for _, s := range c.sources {
		if s.family.kinds[0] != model.Stall || !s.isFree() {
			continue
		}
		if others := without(s.targets(), func(n *node) bool { return n == struck || !n.running() }); len(others) > 0 {
			s.strike(0, draw.Pick(&s.stream, others...))
			s.atNewcomer = true
		}
	}
}
