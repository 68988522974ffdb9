//go:build linux && (amd64 || arm64)

package script

import (
	"slices"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/model"
)

// An audited run of a script says what each fault has met, so that the shrinker need not guess what to tie it to.

const (
	// maxRecent bounds the operations that are remembered.
	maxRecent = 4096
	// A lull is a time without operations that other noise is unlikely to fill, and so a good one to count from.
	lull = 2 * time.Millisecond
)

// An operation is one of a node's disk, or a packet from it.
type operation struct {
	// kind is DuringDisk or DuringSend.
	kind        model.Parameter
	node        string
	file        *disk.Inode
	from, lasts time.Duration
}

// recent holds what has happened while the faults were on.
type recent struct {
	operations []operation
	// since is the time from which it has them all, and lastAction when the last action began.
	since, lastAction time.Duration
}

func (h *recent) add(op operation) {
	if len(h.operations) == maxRecent {
		h.operations = slices.Delete(h.operations, 0, maxRecent/2)
		h.since = h.operations[0].from + 1
	}
	h.operations = append(h.operations, op)
}

// ties returns the ways to say that it is now during a node's last operation of a kind, or soon after it.
func (h *recent) ties(node string, kind model.Parameter, now time.Duration) (ties []model.Tie) {
	own := slices.DeleteFunc(slices.Clone(h.operations), func(op operation) bool { return op.kind != kind || !strings.EqualFold(op.node, node) })
	if len(own) == 0 {
		return nil
	}
	last := own[len(own)-1]
	through := max(1, int64(100*(now-last.from)/max(last.lasts, 1)))
	if _, most := model.Through.Range(); through > most {
		return nil
	}
	for _, from := range slices.Compact([]time.Duration{h.lastAction, h.lastLull(own)}) {
		tie := model.Tie{Node: node, To: kind, From: from, Through: through}
		onFile := tie
		for _, op := range own {
			tie.Count += bit(op.from >= from)
			onFile.Count += bit(op.from >= from && op.file == last.file)
		}
		if _, most := kind.Range(); from < h.since || tie.Count == 0 || tie.Count > most {
			continue
		}
		if last.file != nil {
			onFile.File = last.file.Path()
			ties = append(ties, onFile)
		}
		ties = append(ties, tie)
	}
	return ties
}

// lastLull returns a time in the lull before the last burst of operations: when an action ended it, or else its middle.
func (h *recent) lastLull(own []operation) time.Duration {
	for i := len(own) - 1; i > 0; i-- {
		from, to := own[i-1].from+own[i-1].lasts, own[i].from
		switch {
		case to-from < lull:
		case from <= h.lastAction && h.lastAction <= to:
			return h.lastAction
		default:
			return ((from + to) / 2).Truncate(lull / 2)
		}
	}
	return h.since
}

// reportMet is called as a fault strikes.
func (r *replayed) reportMet(f *replayedFault, now time.Duration) {
	if !r.request.Audit || len(f.Nodes) == 0 {
		return
	}
	if rank := r.script.traffic.rankOf(f.Nodes[0]); rank > 0 {
		r.script.run.Log.Rank(model.Rank{Step: f.index, Busiest: rank})
	}
	if f.Place == "" {
		ties := slices.Concat(r.recent.ties(f.Nodes[0], model.DuringDisk, now), r.recent.ties(f.Nodes[0], model.DuringSend, now))
		r.reportTies(ties, f.index, r.shifts[f.follows])
	}
}

// reportUnfinished is called as a Repeat returns, and tells of the disks that are busy.
func (r *replayed) reportUnfinished(shift time.Duration) {
	now := r.script.run.Trace.Elapsed()
	for _, op := range r.recent.operations {
		if op.kind == model.DuringDisk && op.from+op.lasts > now {
			r.reportTies(r.recent.ties(op.node, op.kind, now), model.AtEnd, shift)
		}
	}
}

func (r *replayed) reportTies(ties []model.Tie, step int, shift time.Duration) {
	for _, tie := range ties {
		tie.Step, tie.From = step, max(0, tie.From-shift).Truncate(time.Microsecond)
		r.script.run.Log.Tie(tie)
	}
}
