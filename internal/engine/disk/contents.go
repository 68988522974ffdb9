package disk

import (
	"maps"
	"slices"
)

const (
	// PageSize is the unit of memory: a page that was never written costs nothing.
	PageSize = 4096
	// SectorSize is the unit in which a disk keeps or loses writes.
	SectorSize = 512
)

type page [PageSize]byte

// ReadAt reads from a file, and returns how much there was.
func (n *Inode) ReadAt(p []byte, offset int64) int {
	n.load()
	n.observed = true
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

// Held returns the bytes of memory that the data of a file takes up, or of all that is below a directory.
func (n *Inode) Held() int64 {
	held := int64(len(n.pages)) * PageSize
	for _, child := range n.entries {
		held += child.Held()
	}
	return held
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
	c := change{from: offset, to: offset + int64(len(p)), oldSize: n.Size}
	if !n.disk.Safe && offset < n.Size && (n.HasData(offset) || offset/PageSize != (c.to-1)/PageSize) {
		c.old = make([]byte, min(c.to, n.Size)-offset)
		n.ReadAt(c.old, offset)
	}
	n.Overwrite(p, offset)
	n.Size = max(n.Size, c.to)
	for index := offset / PageSize; len(n.stale) > 0 && index*PageSize < c.to; index++ {
		delete(n.stale, index) // the page is dirty again, so all of it will be written
	}
	if !n.disk.Safe {
		n.record(c)
	}
}

// Zero writes zeros over the file's data between two offsets. If punch is set, whole pages are given up.
func (n *Inode) Zero(from, to int64, punch bool) {
	n.load()
	var zeros page
	for _, index := range n.indexes(from, to) {
		start, end := max(from, index*PageSize), min(to, (index+1)*PageSize)
		if start < n.Size {
			n.WriteAt(zeros[:min(end, n.Size)-start], start)
		}
		if punch && end-start == PageSize {
			delete(n.pages, index)
		}
	}
	if punch && to >= n.reserved {
		n.reserved = min(n.reserved, from)
	}
}

// EachExtent visits the file's pages that have data between two offsets, in order.
func (n *Inode) EachExtent(from, to int64, visit func(from, to int64)) {
	n.load()
	for _, index := range n.indexes(from, to) {
		visit(max(from, index*PageSize), min(to, (index+1)*PageSize))
	}
}

// indexes lists the pages that have data between two offsets, at a cost that follows the data or the range.
func (n *Inode) indexes(from, to int64) (found []int64) {
	first, last := from/PageSize, (to-1)/PageSize
	switch {
	case from >= to:
	case last-first < int64(len(n.pages)):
		for index := first; index <= last; index++ {
			if n.pages[index] != nil {
				found = append(found, index)
			}
		}
	default:
		for index := range n.pages {
			if index >= first && index <= last {
				found = append(found, index)
			}
		}
		slices.Sort(found)
	}
	return found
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
	maps.DeleteFunc(n.stale, func(index int64, _ *page) bool { return (index+1)*PageSize > size })
	if !n.disk.Safe {
		n.record(c)
	}
}

// setSize keeps every byte past the size at zero, and returns the pages that it removed.
func (n *Inode) setSize(size int64) (removed map[int64]*page) {
	if size < n.Size {
		n.reserved = min(n.reserved, size)
		first := (size + PageSize - 1) / PageSize
		for _, index := range n.indexes(first*PageSize, n.Size) {
			if removed == nil {
				removed = map[int64]*page{}
			}
			removed[index] = n.pages[index]
			delete(n.pages, index)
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
