package disk

import (
	"maps"
	"slices"
	"unsafe"
)

// A change is a write or a change of size that is not durable yet.
type change struct {
	mark Mark
	at   int64
	// A write covers from to to. A change of size has both at the new size.
	from, to int64
	resize   bool
	// merged is set if it stands for many changes. cutOff then holds the whole file as it was.
	merged bool
	// oldSize and old are what it replaced. Past its end, old is zeros.
	oldSize int64
	old     []byte
	// cutOff holds the whole pages that a shrinking removed, and old the rest of the last one.
	cutOff map[int64]*page
}

func (c *change) shrinks() bool { return c.resize && c.to < c.oldSize }

// cost is the memory that the change holds.
func (c *change) cost() int64 {
	return int64(unsafe.Sizeof(*c)) + int64(len(c.old)) + int64(len(c.cutOff))*PageSize
}

// part returns a write's change between two offsets.
func (c *change) part(from, to int64) change {
	part := *c
	part.from, part.to = from, to
	kept := int64(len(c.old))
	part.old = c.old[min(from-c.from, kept):min(to-c.from, kept)]
	return part
}

// leastLog is the memory that a file's latest changes may hold, beyond the size of the file.
const leastLog = 256 << 10

// record logs a change that has been made.
func (n *Inode) record(c change) {
	n.writeBack()
	c.mark, c.at = n.disk.nextMark(), *n.disk.now
	n.log = append(n.log, c)
	n.logged += c.cost()
	n.observed = false
	if room := leastLog + int64(len(n.pages))*PageSize; n.logged > 3*room {
		n.merge(room)
	}
}

// merge makes one change of all but the latest, which hold up to some memory. The file can then go back to its
// synced state or to a recent one, and its log stays in proportion to its size.
func (n *Inode) merge(room int64) {
	first, held := len(n.log)-1, n.log[len(n.log)-1].cost()
	for first > 0 && held+n.log[first-1].cost() <= room {
		first--
		held += n.log[first].cost()
	}
	n.logged = held
	if first < 2 {
		return
	}
	past := Inode{disk: n.disk, Size: n.Size, pages: clonePages(n.pages), log: slices.Clone(n.log)}
	for i := first; i < len(past.log); i++ { // the changes that stay need their pages as they are
		past.log[i].cutOff = clonePages(past.log[i].cutOff)
	}
	for len(past.log) > 0 {
		past.undoLast()
	}
	// It has the first one's mark and time, so that whatever makes any of them durable does so for all.
	all := change{mark: n.log[0].mark, at: n.log[0].at, merged: true, oldSize: past.Size, cutOff: past.pages}
	n.log = append([]change{all}, n.log[first:]...)
}

func clonePages(pages map[int64]*page) map[int64]*page {
	cloned := make(map[int64]*page, len(pages))
	for index, pg := range pages {
		cloned[index] = new(*pg)
	}
	return cloned
}

// forget makes the file's first changes durable.
func (n *Inode) forget(count int) {
	for i := range count {
		n.logged = max(0, n.logged-n.log[i].cost())
	}
	if count == len(n.log) {
		clear(n.log)
		n.log = n.log[:0]
	} else {
		clear(n.log[:count])
		n.log = n.log[count:]
	}
}

// before counts the changes up to a mark.
func (n *Inode) before(mark Mark) int {
	count := len(n.log)
	for count > 0 && n.log[count-1].mark > mark {
		count--
	}
	return count
}

// SyncRange is Sync for the pages between two offsets, and the file's size.
func (n *Inode) SyncRange(mark Mark, from, to int64) {
	from, to = from-from%PageSize, (to+PageSize-1)/PageSize*PageSize
	count, size := n.before(mark), n.Size
	if count < len(n.log) {
		size = n.log[count].oldSize
	}
	var kept []change
	for _, c := range n.log[:count] {
		if c.shrinks() || c.merged {
			kept = nil
		}
		c.oldSize = size
		if c.from < min(c.to, from) {
			kept = append(kept, c.part(c.from, min(c.to, from)))
		}
		if max(c.from, to) < c.to {
			kept = append(kept, c.part(max(c.from, to), c.to))
		}
	}
	n.log, n.logged = append(kept, n.log[count:]...), 0
	for i := range n.log {
		n.logged += n.log[i].cost()
	}
	n.observed = true
	n.disk.syncNameOf(n, mark)
}

// restore puts back what a write replaced, between two offsets.
func (n *Inode) restore(c *change, from, to int64) {
	from, to = max(from, c.from), min(to, c.to, n.Size)
	if c.resize || from >= to {
		return
	}
	n.zero(from, to)
	if kept := int64(len(c.old)); from-c.from < kept {
		n.Overwrite(c.old[from-c.from:min(to-c.from, kept)], from)
	}
}

// undoLast takes back the file's last change.
func (n *Inode) undoLast() {
	c := &n.log[len(n.log)-1]
	n.restore(c, c.from, c.to)
	n.setSize(c.oldSize)
	switch {
	case c.merged:
		n.pages = c.cutOff
	case c.shrinks():
		maps.Copy(n.pages, c.cutOff)
		n.Overwrite(c.old, c.from)
	}
	n.log = n.log[:len(n.log)-1]
}

// firstLosable returns the first change since the file last shrank. Earlier ones went to blocks that may
// have been given up since, so they cannot be lost without the shrinking.
func (n *Inode) firstLosable() int {
	i := len(n.log)
	for i > 0 && !n.log[i-1].shrinks() && !n.log[i-1].merged {
		i--
	}
	return i
}

// Observe notes that a program has learnt of the file's size.
func (n *Inode) Observe() { n.observed = true }

// Unobserve says that nothing has depended on the last change after all.
func (n *Inode) Unobserve() { n.observed = false }

// CutShort ends the write that was made at a mark at an offset, and tells whether it could. It cannot once
// anything has seen or followed the write.
func (n *Inode) CutShort(mark Mark, end int64) bool {
	if len(n.log) == 0 || n.observed {
		return false
	}
	c := &n.log[len(n.log)-1]
	if c.mark != mark || end <= c.from || end >= c.to {
		return false
	}
	n.restore(c, end, c.to)
	n.setSize(max(c.oldSize, end))
	*c = c.part(c.from, end)
	return true
}

// FailSync is what Linux does when writing a file back has failed: the pages count as clean, and never reach
// the disk. If cached is set, reads go on seeing them until the power fails. The size stays.
func (n *Inode) FailSync(cached bool) {
	n.FailedSyncs++
	n.writeBack()
	dirty := n.log[n.firstLosable():]
	seen := map[int64]*page{}
	for _, c := range slices.Backward(dirty) {
		for index := c.from / PageSize; cached && index*PageSize < c.to; index++ {
			if pg := n.pages[index]; pg != nil && seen[index] == nil {
				seen[index] = new(*pg)
			}
		}
		n.restore(&c, 0, n.Size)
	}
	if cached && n.stale == nil {
		n.stale = map[int64]*page{}
	}
	for index, pg := range seen {
		n.stale[index], n.pages[index] = n.pages[index], pg
	}
}

// evict forgets the pages that only the cache held, and returns the bytes from the first to the last of them.
func (n *Inode) evict() (from, to int64) {
	from = n.Size
	for index, pg := range n.stale {
		if start := index * PageSize; start < n.Size {
			n.Overwrite(pg[:min(PageSize, n.Size-start)], start)
			from, to = min(from, start), max(to, min(start+PageSize, n.Size))
		}
	}
	n.stale = nil
	return from, to
}
