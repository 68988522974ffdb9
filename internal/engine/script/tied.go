//go:build linux && (amd64 || arm64)

package script

import (
	"slices"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/model"
)

// A write or a message takes microseconds, and other noise moves it by milliseconds. So a fault that must interrupt
// one counts them, where a time would mostly miss.

// A tiedFault waits for left more operations of a kind.
type tiedFault struct {
	*replayedFault
	to   model.Parameter
	left int64
}

func tieOf(f model.Fault) (model.Parameter, bool) {
	for _, p := range [...]model.Parameter{model.DuringDisk, model.DuringSend} {
		if f.Parameters[p].Given && len(f.Nodes) > 0 {
			return p, true
		}
	}
	return 0, false
}

// tie is called when a fault has come due, and tells whether it has to wait.
func (r *replayed) tie(f *replayedFault) bool {
	p, tied := tieOf(f.Fault)
	if !tied || !r.script.run.Injector.HasNode(f.Nodes[0]) { // injecting it reports the node
		return false
	}
	count := &f.Parameters[p]
	count.Lo, count.Hi = p.Range()
	count.Value = nearest(count.Value, count.Lo, count.Hi)
	r.tied = append(r.tied, &tiedFault{f, p, count.Value})
	return true
}

// began counts an operation of a machine, and has the faults that waited for it strike half-way through.
func (r *replayed) began(operation model.Parameter, m *kernel.Machine, duration int64) {
	run := &r.script.run
	r.tied = slices.DeleteFunc(r.tied, func(f *tiedFault) bool {
		if f.to != operation || !strings.EqualFold(f.Nodes[0], m.Host()) {
			return !run.Injector.On()
		}
		f.left--
		if f.left == 0 && run.Injector.On() {
			at := clock.Add(run.Start, int64(run.Trace.Elapsed()+time.Duration(duration/2)))
			f.event.Handler = clock.Func(func() { r.strike(f.replayedFault, at) })
			run.Injector.Schedule(&f.event, at)
		}
		return f.left == 0
	})
}

// DiskBusy is called when a machine's disk has begun something that will take a while.
func (s *Script) DiskBusy(m *kernel.Machine, duration int64) {
	if r, ok := s.source.(*replayed); ok {
		r.began(model.DuringDisk, m, duration)
	}
}

// countPackets has the kernel tell of each packet, if some fault waits for one or picks its node by them,
// as those of a harsh run may.
func (s *Script) countPackets(k *kernel.Kernel, harsh bool) {
	r, replays := s.source.(*replayed)
	counts := func(f *replayedFault) bool {
		return f.Parameters[model.DuringSend].Given || f.Parameters[model.Busiest].Given
	}
	if !harsh && !(replays && slices.ContainsFunc(r.faults, counts)) {
		return
	}
	settle := k.Delay
	k.Delay = func(from, to *kernel.Machine, n, delay, fixed, longest int64) int64 {
		if settle != nil {
			delay = settle(from, to, n, delay, fixed, longest)
		}
		if !from.Client && !to.Client && from != to { // what clients send and get shows no role
			s.traffic.count(from.Name, s.run.Trace.Elapsed())
		}
		if replays {
			r.began(model.DuringSend, from, delay)
		}
		return delay
	}
}
