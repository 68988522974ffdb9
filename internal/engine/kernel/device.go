//go:build linux && (amd64 || arm64)

package kernel

import (
	"slices"
	"syscall"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
)

// How long a disk takes, give or take a quarter. Reads come from the cache, and take no time.
const (
	writeTime          = 20_000
	bytesPerNanosecond = 2
	nameTime           = 50_000
	syncTime           = millisecond
	// One sync in slowSyncOdds takes up to slowSyncFactor times as long.
	slowSyncOdds   = 64
	slowSyncFactor = 16
)

// A device is the hardware under a machine's files: what takes time, and what goes wrong.
type device struct {
	machine *Machine
	// held are operations that a stuck disk has yet to end.
	held []*operation
	// corrupt holds the IDs of the inodes that have been silently damaged.
	corrupt []uint64
}

// retry lets the operations that a stuck disk has held try again.
func (d *device) retry() {
	held := d.held
	d.held = nil
	for _, op := range held {
		op.Fire()
	}
}

// noteRead excuses a process that meets damage done before it began, while faults go on.
func (d *device) noteRead(t *Thread, n *disk.Inode) {
	if d.machine.kernel.Rough && slices.Contains(d.corrupt, n.ID) {
		t.Process.SawDiskFault = true
	}
}

func (d *device) write(t *Thread, n *disk.Inode, p []byte, at int64) (int, syscall.Errno) {
	if len(d.machine.troubles) == 0 {
		n.WriteAt(p, at)
		return len(p), 0
	}
	if room := n.Room(at, int64(len(p))); room < int64(len(p)) && d.fails(t, model.FullDisk, n) {
		p = p[:room]
		if room == 0 {
			return 0, syscall.ENOSPC
		}
	}
	switch {
	case len(p) > 1 && d.fails(t, model.ShortWrite, n):
		p = p[:t.Timing.Between(1, int64(len(p))-1)]
	case len(p) > 1 && d.machine.trouble(model.WriteError) != nil && t.Timing.OneIn(2): // the error comes part of the way through
		p = p[:t.Timing.Between(1, int64(len(p))-1)]
	case d.fails(t, model.WriteError, n):
		return 0, syscall.EIO
	case d.fails(t, model.LostWrite, n):
		d.writeNothing(n, at+int64(len(p)))
		return len(p), 0
	case n.Size >= int64(len(p))+disk.SectorSize && d.fails(t, model.MisdirectedWrite, n):
		elsewhere := t.Timing.Between(0, (n.Size-int64(len(p)))/disk.SectorSize-1)*disk.SectorSize + at%disk.SectorSize
		d.machine.collectMapped(n, elsewhere, elsewhere+int64(len(p)))
		n.Overwrite(p, elsewhere)
		d.machine.refreshMapped(n, elsewhere, elsewhere+int64(len(p)))
		d.writeNothing(n, at+int64(len(p)))
		return len(p), 0
	}
	n.WriteAt(p, at)
	return len(p), 0
}

func (d *device) writeNothing(n *disk.Inode, end int64) {
	n.Truncate(max(n.Size, end))
	d.corrupt = append(d.corrupt, n.ID)
}

// Corruptible returns the files that the machine's programs have written to.
func (m *Machine) Corruptible() []*disk.Inode {
	if m.files == nil {
		return nil
	}
	return slices.DeleteFunc(m.files.Files(), func(n *disk.Inode) bool { return n.Size == 0 || n.Modified == installed })
}

// FlipBit flips one bit of a file.
func (p *Process) FlipBit(n *disk.Inode, offset int64, bit int) {
	m := p.Machine
	var b [1]byte
	m.collectMapped(n, offset, offset+1)
	n.ReadAt(b[:], offset)
	b[0] ^= 1 << bit
	n.Overwrite(b[:], offset)
	m.refreshMapped(n, offset, offset+1)
	m.device.corrupt, p.SawDiskFault = append(m.device.corrupt, n.ID), true
	for _, other := range m.processes {
		other.SawDiskFault = true
	}
}

// An operation is a thread's wait for the disk.
type operation struct {
	device *device
	thread *Thread
	result int
	// sync is nil for an operation that makes nothing durable.
	sync *syncRequest
	end  clock.Event
	due  int64
}

// A syncRequest makes durable what came before mark: of a file between two offsets, or of the whole disk.
type syncRequest struct {
	file     *diskFile
	from, to int64
	mark     disk.Mark
}

// take blocks the thread for about a duration, after which its call returns result. n is the file that it is for, if any.
func (d *device) take(t *Thread, n *disk.Inode, duration int64, result int) (int, syscall.Errno) {
	t.operation = operation{device: d, thread: t, result: result}
	return d.begin(t, n, duration)
}

// sync syncs part of a file, or the whole disk if f is nil.
func (d *device) sync(t *Thread, f *diskFile, from, to int64, result int) (int, syscall.Errno) {
	var n *disk.Inode
	if f != nil {
		n = f.inode
	}
	d.machine.collectMapped(n, from, to)
	t.operation = operation{device: d, thread: t, result: result, sync: &syncRequest{f, from, to, d.machine.disk().Mark()}}
	if t.Timing.OneIn(slowSyncOdds) {
		return d.begin(t, n, t.Timing.Scale(syncTime, slowSyncFactor*syncTime))
	}
	return d.begin(t, n, syncTime)
}

func (d *device) begin(t *Thread, n *disk.Inode, duration int64) (int, syscall.Errno) {
	k, op := d.machine.kernel, &t.operation
	duration = t.Timing.Between(duration*3/4, duration*5/4)
	op.end.Handler, op.due = op, k.timeline.Now+duration
	k.timeline.Schedule(&op.end, op.due)
	t.Process.diskWaits++
	k.owner.DiskBusy(d.machine, n, duration)
	return 0, blocked
}

// Fire ends the operation. A sync that its process did not live to see may or may not have happened.
func (op *operation) Fire() {
	d, t := op.device, op.thread
	if d == nil || t.Process.dead {
		return
	}
	if d.fails(t, model.StuckDisk, nil) {
		d.held = append(d.held, op)
		return
	}
	var err syscall.Errno
	if op.sync != nil {
		err = d.endSync(t, op.sync)
	}
	op.cancel()
	t.finish(op.result, err)
}

func (d *device) endSync(t *Thread, r *syncRequest) syscall.Errno {
	m := d.machine
	if r.file == nil {
		m.disk().SyncAll(r.mark)
		return 0
	}
	n, trouble := r.file.inode, m.trouble(model.SyncError)
	switch {
	case d.fails(t, model.SyncError, n):
		m.collectMapped(n, 0, maxFileSize)
		n.FailSync(trouble.Cached)
		m.refreshMapped(n, 0, maxFileSize)
	case r.from > 0 || r.to < n.Size:
		n.SyncRange(r.mark, r.from, r.to)
	default:
		n.Sync(r.mark)
	}
	// Each open file hears of a failure once, whichever of them met it: see errseq_t in the kernel's documentation.
	if r.file.failedSyncs != n.FailedSyncs {
		r.file.failedSyncs, t.Process.SawDiskFault = n.FailedSyncs, true
		return syscall.EIO
	}
	if m.index != 0 {
		m.kernel.trace.Event("synced", m.Name, trace.Text("file", n.Path()))
	}
	return 0
}

func (op *operation) cancel() {
	if op.device != nil {
		op.device.machine.kernel.timeline.Cancel(&op.end)
		op.thread.Process.diskWaits--
		op.device = nil
	}
}

// WaitsForDisk tells whether any goroutine does, of the process or of another on its machine.
func (p *Process) WaitsForDisk() bool {
	return p.diskWaits > 0 || slices.ContainsFunc(p.Machine.processes, func(other *Process) bool { return other.diskWaits > 0 })
}

// A longWrite is one that spans pages. Linux copies them one by one, and stops for a fatal signal.
type longWrite struct {
	file       *diskFile
	mark       disk.Mark
	from, to   int64
	began, due int64
	// appends is set if it began at or past the file's end. No mapping can then have seen its later pages, since
	// touching a page past the end is fatal.
	appends bool
}

// cutWriteShort is for a process that has died. Its last long write keeps the pages that it had time for.
func (p *Process) cutWriteShort() {
	m, w := p.Machine, p.lastWrite
	now := m.kernel.timeline.Now
	if w.file == nil || now >= w.due || !m.powered || !w.appends && m.isMapped(w.file.inode) {
		return
	}
	reached := w.from + int64(float64(w.to-w.from)*(float64(now-w.began)/float64(w.due-w.began)))
	end := max(reached/disk.PageSize, w.from/disk.PageSize+1) * disk.PageSize
	if n := w.file.inode; n.CutShort(w.mark, end) {
		m.refreshMapped(n, end, w.to)
		if w.file.offset == w.to {
			w.file.offset = end
		}
		m.kernel.trace.Event("unsynced_lost", m.Name, trace.Text("kind", "interrupted"), trace.Text("file", n.Path()),
			trace.Int("from", end), trace.Int("to", w.to), trace.Text("what", "the process died in the middle of this write"))
	}
}
