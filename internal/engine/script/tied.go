//go:build linux && (amd64 || arm64)

package script

import (
	"slices"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/disk"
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
	r.tied = append(r.tied, &tiedFault{f, p, f.argument(p, 1)})
	return true
}

// argument returns the value of a parameter, brought into its range, or the fallback if it is not given.
func (f *replayedFault) argument(p model.Parameter, fallback int64) int64 {
	a := &f.Parameters[p]
	if !a.Given {
		return fallback
	}
	a.Lo, a.Hi = p.Range()
	a.Value = nearest(a.Value, a.Lo, a.Hi)
	return a.Value
}

// counts tells whether an operation is one of those that the fault waits for.
func (f *tiedFault) counts(op operation) bool {
	return f.to == op.kind && strings.EqualFold(f.Nodes[0], op.node) && (f.File == "" || op.file != nil && op.file.Path() == f.File)
}

// began counts an operation, and has the faults that waited for it strike part of the way through.
func (r *replayed) began(op operation) {
	run := &r.script.run
	if !run.Injector.On() {
		r.tied = nil
		return
	}
	op.from = run.Trace.Elapsed()
	if r.request.Audit {
		r.recent.add(op)
	}
	r.tied = slices.DeleteFunc(r.tied, func(f *tiedFault) bool {
		if !f.counts(op) {
			return false
		}
		f.left--
		if f.left == 0 {
			// It rounds up, so that three quarters of the way through a write is after its third page of four.
			after := (int64(op.lasts)*f.argument(model.Through, model.HalfWay) + 99) / 100
			at := clock.Add(run.Start, int64(op.from)+after)
			f.event.Handler = clock.Func(func() { r.strike(f.replayedFault, at) })
			run.Injector.Schedule(&f.event, at)
		}
		return f.left == 0
	})
}

// DiskBusy is called when a machine's disk has begun something that will take a while, for a file unless that is nil.
func (s *Script) DiskBusy(m *kernel.Machine, file *disk.Inode, duration int64) {
	if r, ok := s.source.(*replayed); ok {
		r.began(operation{kind: model.DuringDisk, node: m.Host(), file: file, lasts: time.Duration(duration)})
	}
}

// countPackets has the kernel tell of each packet, if some fault waits for one or picks its node by them,
// as those of a harsh run may, or for an audit.
func (s *Script) countPackets(k *kernel.Kernel, harsh bool) {
	r, replays := s.source.(*replayed)
	counts := func(f *replayedFault) bool {
		return r.request.Audit || f.Parameters[model.DuringSend].Given || f.Parameters[model.Busiest].Given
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
			r.began(operation{kind: model.DuringSend, node: from.Host(), lasts: time.Duration(delay)})
		}
		return delay
	}
}
