//go:build linux && (amd64 || arm64)

package kernel

import (
	"slices"

	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// LogDisks logs what the run has put on each machine's disk, as a program there would read it now, synced or not.
// The run must end afterwards.
func (k *Kernel) LogDisks(log *wire.Log) {
	for _, m := range k.machines {
		if m.files != nil {
			m.logDirectory(log, "", m.files.Root)
		}
	}
}

// FileBytes returns how much memory the files of all machines take up. It does not allocate.
func (k *Kernel) FileBytes() (total int64) {
	for _, m := range k.machines {
		if m.files != nil {
			total += m.files.Root.Held()
		}
	}
	return total
}

func (m *Machine) logDirectory(log *wire.Log, path string, dir *disk.Inode) {
	for _, name := range slices.Sorted(slices.Values(dir.Names(0))) {
		n := dir.Lookup(name)
		if n == nil || n.Load != nil { // removed, or the system's and never opened
			continue
		}
		if n.Modified != installed {
			m.logFile(log, path+"/"+name, n)
		}
		if n.IsDir() {
			m.logDirectory(log, path+"/"+name, n)
		}
	}
}

func (m *Machine) logFile(log *wire.Log, path string, n *disk.Inode) {
	log.File(wire.File{Host: m.Host(), Path: path, Mode: n.Mode, Target: n.Target, Size: n.Size})
	if n.Type() != disk.Regular {
		return
	}
	m.collectMapped(n, 0, n.Size)
	page := make([]byte, disk.PageSize)
	for offset, left := int64(0), n.Pages(); offset < n.Size && left > 0; offset += disk.PageSize {
		if n.HasData(offset) {
			left--
			log.Extent(wire.Extent{Offset: offset, Data: string(page[:n.ReadAt(page, offset)])})
		}
	}
}
