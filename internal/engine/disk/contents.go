package disk

const (
	// PageSize is the unit of memory: a page that was never written costs nothing.
	PageSize = 4096
	// SectorSize is the unit in which a disk keeps or loses writes.
	SectorSize = 512
)

type page [PageSize]byte

// A change is a write or a change of size that is not durable yet.
type change struct {
	mark Mark
	// A write covers from to to. A change of size has both at the new size.
	from, to int64
	resize   bool
	// oldSize and old are what it replaced. Past its end, old is zeros.
	oldSize int64
	old     []byte
	// cutOff holds the whole pages that a shrinking removed, and old the rest of the last one.
	cutOff map[int64]*page
}

func (c *change) shrinks() bool { return c.resize && c.to < c.oldSize }

// ReadAt reads from a file, and returns how much there was.
func (n *Inode) ReadAt(p []byte, offset int64) int {
	n.load()
	p = p[:max(0, min(int64(len(p)), n.Size-offset))]
	for rest := p; len(rest) > 0; {
		part := rest[:min(int64(len(rest)), PageSize-offset%PageSize)]
		if pg := n.pages[offset/PageSize]; pg != nil {
			copy(part, pg[offset%PageSize:])
		} else {
			clear(part)
		}
		rest, offset = rest[len(part):], offset+int64(len(part))
	}
	return len(p)
}

// HasData tells whether the page at an offset has ever been written.
func (n *Inode) HasData(offset int64) bool {
	n.load()
	return n.pages[offset/PageSize] != nil
}

// Pages returns how many pages the file takes up.
func (n *Inode) Pages() int64 {
	if n.Load != nil {
		return (n.Size + PageSize - 1) / PageSize
	}
	return max(int64(len(n.pages)), (n.reserved+PageSize-1)/PageSize)
}

// Room returns how many of size bytes can be written at an offset without new space.
func (n *Inode) Room(offset, size int64) int64 {
	end := offset
	for end < offset+size && (end < n.reserved || n.HasData(end)) {
		end += PageSize - end%PageSize
	}
	return min(end-offset, size)
}

// Reserve sets space aside up to an offset.
func (n *Inode) Reserve(end int64) { n.reserved = max(n.reserved, end) }

// WriteAt writes to a file, which grows if need be.
func (n *Inode) WriteAt(p []byte, offset int64) {
	n.load()
	end := offset + int64(len(p))
	if !n.disk.Safe {
		c := change{mark: n.disk.nextMark(), from: offset, to: end, oldSize: n.Size}
		if offset < n.Size && (n.HasData(offset) || offset/PageSize != (end-1)/PageSize) {
			c.old = make([]byte, min(end, n.Size)-offset)
			n.ReadAt(c.old, offset)
		}
		n.log = append(n.log, c)
	}
	n.Overwrite(p, offset)
	n.Size = max(n.Size, end)
}

// Overwrite changes bytes behind the file system's back: it is neither logged, nor does the file grow.
func (n *Inode) Overwrite(p []byte, offset int64) {
	for len(p) > 0 {
		pg := n.pages[offset/PageSize]
		if pg == nil {
			if n.pages == nil {
				n.pages = map[int64]*page{}
			}
			pg = new(page)
			n.pages[offset/PageSize] = pg
		}
		done := copy(pg[offset%PageSize:], p)
		p, offset = p[done:], offset+int64(done)
	}
}

// Truncate sets a file's size. What it gains is zeros.
func (n *Inode) Truncate(size int64) {
	n.load()
	if size == n.Size {
		return
	}
	c := change{from: size, to: size, resize: true, oldSize: n.Size}
	if size < n.Size && n.HasData(size) && size%PageSize != 0 {
		c.old = make([]byte, min(n.Size-size, PageSize-size%PageSize))
		n.ReadAt(c.old, size)
	}
	c.cutOff = n.setSize(size)
	if !n.disk.Safe {
		c.mark = n.disk.nextMark()
		n.log = append(n.log, c)
	}
}

// setSize keeps every byte past the size at zero, and returns the pages that it removed.
func (n *Inode) setSize(size int64) (removed map[int64]*page) {
	if size < n.Size {
		n.reserved = min(n.reserved, size)
		first, last := (size+PageSize-1)/PageSize, (n.Size-1)/PageSize
		remove := func(index int64) {
			if pg := n.pages[index]; pg != nil && index >= first {
				if removed == nil {
					removed = map[int64]*page{}
				}
				removed[index] = pg
				delete(n.pages, index)
			}
		}
		if last-first < int64(len(n.pages)) {
			for index := first; index <= last; index++ {
				remove(index)
			}
		} else {
			for index := range n.pages {
				remove(index)
			}
		}
		n.zero(size, first*PageSize)
	}
	n.Size = size
	return removed
}

func (n *Inode) zero(from, to int64) {
	for ; from < to; from += PageSize - from%PageSize {
		if pg := n.pages[from/PageSize]; pg != nil {
			clear(pg[from%PageSize : min(PageSize, from%PageSize+to-from)])
		}
	}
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
	if c.shrinks() {
		for index, pg := range c.cutOff {
			n.pages[index] = pg
		}
		n.Overwrite(c.old, c.from)
	}
	n.log = n.log[:len(n.log)-1]
}

// DropDirty throws away the writes that are not durable, as Linux does when writing them back has
// failed. The size stays.
func (n *Inode) DropDirty() {
	first := n.firstLosable()
	for i := len(n.log) - 1; i >= first; i-- {
		n.restore(&n.log[i], 0, n.Size)
	}
}

// firstLosable returns the first change since the file last shrank. Earlier ones went to blocks that may
// have been given up since, so they cannot be lost without the shrinking.
func (n *Inode) firstLosable() int {
	i := len(n.log)
	for i > 0 && !n.log[i-1].shrinks() {
		i--
	}
	return i
}
