package disk

import "slices"

// A nameChange is a creation, link, unlink or rename that is not durable yet. It is kept or lost whole.
type nameChange struct {
	mark    Mark
	what    string
	entries []entryChange
	// movesDirectory makes it depend on, and be depended on by, every other change: undoing it alone
	// could cut a directory off from the root.
	movesDirectory bool
}

type entryChange struct {
	dir      *Inode
	name     string
	old, new *Inode
}

// set changes an entry and keeps the link counts, as ext4 does.
func (dir *Inode) set(name string, n *Inode) entryChange {
	old := dir.Lookup(name)
	if old != nil {
		old.count(dir, -1)
	}
	delete(dir.entries, name)
	if n != nil {
		n.count(dir, 1)
		dir.entries[name], dir.listing, n.parent, n.name = n, nil, dir, name
	}
	return entryChange{dir, name, old, n}
}

func (n *Inode) count(in *Inode, delta int) {
	n.Links += delta
	if n.IsDir() {
		in.Links += delta
	}
}

// Removed tells whether the inode is in no directory.
func (n *Inode) Removed() bool { return n.Links == 0 || n.IsDir() && n.Links == 1 }

func (d *Disk) logNames(c nameChange) {
	if !d.Safe {
		c.mark = d.nextMark()
		d.journal = append(d.journal, &c)
	}
}

// Link puts an inode in a directory.
func (dir *Inode) Link(name string, n *Inode) {
	dir.disk.logNames(nameChange{what: "creation", entries: []entryChange{dir.set(name, n)}})
}

// Unlink removes an entry.
func (dir *Inode) Unlink(name string) {
	dir.disk.logNames(nameChange{what: "removal", entries: []entryChange{dir.set(name, nil)}})
}

// Rename moves an entry, replacing whatever had the new name.
func (dir *Inode) Rename(name string, to *Inode, newName string) {
	n := dir.Lookup(name)
	dir.disk.logNames(nameChange{what: "rename", entries: []entryChange{dir.set(name, nil), to.set(newName, n)}, movesDirectory: n.IsDir()})
}

// A group is directories whose changes stand or fall in order.
type group struct {
	numbers map[uint64]bool
	all     bool
}

func groupOf(dir *Inode) *group { return &group{numbers: map[uint64]bool{dir.Number: true}} }

func (g *group) touches(c *nameChange) bool {
	return g.all || slices.ContainsFunc(c.entries, func(e entryChange) bool {
		return g.numbers[e.dir.Number] || e.old != nil && g.numbers[e.old.Number]
	})
}

func (g *group) add(c *nameChange) {
	g.all = g.all || c.movesDirectory
	for _, e := range c.entries {
		g.numbers[e.dir.Number] = true
		if e.old != nil && e.old.IsDir() { // it had to be emptied first
			g.numbers[e.old.Number] = true
		}
	}
}

// syncNames makes a directory's changes durable, with the earlier ones that they depend on. Those
// include its own creation, as on every journalling file system.
func (d *Disk) syncNames(dir *Inode, mark Mark) {
	g, synced := groupOf(dir), false
	for i := len(d.journal) - 1; i >= 0; i-- {
		c := d.journal[i]
		last := c.entries[len(c.entries)-1]
		leadsHere := last.new != nil && last.new.IsDir() && last.new.Contains(dir)
		if c.mark <= mark && (g.touches(c) || leadsHere && !c.movesDirectory || synced && c.movesDirectory) {
			g.add(c)
			d.journal[i], synced = nil, true
		}
	}
	d.journal = slices.DeleteFunc(d.journal, func(c *nameChange) bool { return c == nil })
}

// loseNames undoes a change and the later ones that depend on it, and returns how many that is.
func (d *Disk) loseNames(first int) int {
	g := groupOf(d.journal[first].entries[0].dir)
	var lost []*nameChange
	for _, c := range d.journal[first:] {
		if len(lost) == 0 || g.touches(c) || c.movesDirectory {
			g.add(c)
			if last := c.entries[len(c.entries)-1]; last.new != nil && last.new.IsDir() {
				g.numbers[last.new.Number] = true // what was put in it goes with it
			}
			lost = append(lost, c)
		}
	}
	for _, c := range slices.Backward(lost) {
		for _, e := range slices.Backward(c.entries) {
			e.dir.set(e.name, e.old)
		}
		c.entries = nil
	}
	d.journal = slices.DeleteFunc(d.journal, func(c *nameChange) bool { return c.entries == nil })
	return len(lost)
}
