//go:build linux && (amd64 || arm64)

package kernel

import (
	"syscall"

	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/model"
)

// This file is the calls that make, move and remove names. Each checks for errors in Linux's order.

// mayChange tells why a directory's entries cannot be changed.
func mayChange(dir *disk.Inode) syscall.Errno {
	switch {
	case dir.Removed():
		return syscall.ENOENT
	case dir.Mode&syscall.S_IWUSR == 0:
		return syscall.EACCES
	}
	return 0
}

// vacancy locates a name that is about to be made.
func (k *Kernel) vacancy(t *Thread, dirFD uintptr, path string, directory bool) (location, syscall.Errno) {
	l, err := k.locate(t, dirFD, path, never)
	switch {
	case err != 0:
		return l, err
	case l.inode != nil:
		return l, syscall.EEXIST
	case l.wantsDir && !directory:
		return l, syscall.ENOENT
	}
	return l, mayChange(l.dir)
}

// create makes an inode at a location.
func (t *Thread) create(l location, mode uint32) (*disk.Inode, syscall.Errno) {
	m := t.Process.Machine
	if m.device.fails(t, model.FullDisk, l.dir) {
		return nil, syscall.ENOSPC
	}
	if mode&disk.TypeMask != disk.Symlink {
		mode &^= t.Process.umask
	}
	n := m.disk().NewInode(mode)
	if n.Type() == disk.Regular && m.freed != 0 && m.has(reusesInodes) {
		n.Number, m.freed = m.freed, 0
	}
	l.dir.Link(l.name, n)
	m.touch(n, l.dir)
	n.Accessed = n.Modified
	m.notifyEntry(l.dir, l.name, n, syscall.IN_CREATE, 0)
	return n, 0
}

// relinked is for a file whose number of names has changed.
func (m *Machine) relinked(n *disk.Inode) {
	n.Changed = m.stamp()
	m.notifySelf(n, syscall.IN_ATTRIB)
}

// reap ends an inode if nothing refers to it any more.
func (m *Machine) reap(n *disk.Inode) {
	if !n.Removed() || len(n.Opens) > 0 || n.Disk() != m.files {
		return
	}
	if n.Type() == disk.Regular {
		m.freed = n.Number
	}
	m.endWatches(n)
}

// changedNames makes a call that succeeded take its time.
func (t *Thread) changedNames(err syscall.Errno) (int, syscall.Errno) {
	if err != 0 {
		return 0, err
	}
	return t.Process.Machine.device.take(t, nil, nameTime, 0)
}

func (k *Kernel) mkdir(t *Thread, dirFD uintptr, path string, mode uint32) syscall.Errno {
	l, err := k.vacancy(t, dirFD, path, true)
	if err == 0 {
		_, err = t.create(l, disk.Directory|mode&0o1777)
	}
	return err
}

func (k *Kernel) mknod(t *Thread, dirFD uintptr, path string, mode uint32) syscall.Errno {
	switch mode & disk.TypeMask {
	case 0:
		mode |= disk.Regular
	case disk.Regular, disk.FIFO, disk.Socket:
	case disk.Directory, disk.Device, syscall.S_IFBLK:
		return syscall.EPERM
	default:
		return syscall.EINVAL
	}
	l, err := k.vacancy(t, dirFD, path, false)
	if err == 0 {
		_, err = t.create(l, mode&(disk.TypeMask|0o7777))
	}
	return err
}

func (k *Kernel) symlink(t *Thread, target string, dirFD uintptr, path string) syscall.Errno {
	if target == "" {
		return syscall.ENOENT
	}
	l, err := k.vacancy(t, dirFD, path, false)
	if err != 0 {
		return err
	}
	n, err := t.create(l, disk.Symlink|0o777)
	if err == 0 {
		n.Target, n.Size = target, int64(len(target))
	}
	return err
}

func (k *Kernel) link(t *Thread, a *args) syscall.Errno {
	n, err := k.findAt(t, a[0], a[1], a[4]&atEmptyPath|uintptr(intOf(a[4]&atFollow == 0))*atNoFollow)
	if err != 0 {
		return err
	}
	l, err := k.vacancy(t, a[2], stringAt(a[3]), false)
	switch {
	case err != 0:
		return err
	case n.Disk() != l.dir.Disk():
		return syscall.EXDEV
	case n.IsDir():
		return syscall.EPERM
	case n.Removed() && !n.Unborn:
		return syscall.ENOENT
	}
	m := t.Process.Machine
	n.Unborn = false
	l.dir.Link(l.name, n)
	m.touch(l.dir)
	m.relinked(n)
	m.notifyEntry(l.dir, l.name, n, syscall.IN_CREATE, 0)
	return 0
}

func (k *Kernel) unlink(t *Thread, dirFD uintptr, path string, directory bool) syscall.Errno {
	l, err := k.locate(t, dirFD, path, never)
	switch {
	case err != 0:
		return err
	case !l.plain() && !directory:
		return syscall.EISDIR
	case l.name == ".":
		return syscall.EINVAL
	case l.name == "..":
		return syscall.ENOTEMPTY
	case l.name == "":
		return syscall.EBUSY
	case l.inode == nil:
		return syscall.ENOENT
	case mayChange(l.dir) != 0:
		return mayChange(l.dir)
	case l.inode.IsDir() && !directory:
		return syscall.EISDIR
	case !l.inode.IsDir() && (directory || l.wantsDir):
		return syscall.ENOTDIR
	case directory && !l.inode.Empty():
		return syscall.ENOTEMPTY
	}
	m := t.Process.Machine
	l.dir.Unlink(l.name)
	m.touch(l.dir)
	if !directory {
		m.relinked(l.inode)
	}
	m.reap(l.inode)
	m.notifyEntry(l.dir, l.name, l.inode, syscall.IN_DELETE, 0)
	return 0
}

func (k *Kernel) rename(t *Thread, a *args, flags uintptr) syscall.Errno {
	const noReplace, exchange = 1, 2
	if flags > exchange {
		return k.refuse("renameat2 flags "+decimal(flags), syscall.EINVAL)
	}
	from, err := k.locate(t, a[0], stringAt(a[1]), never)
	if err != 0 {
		return err
	}
	to, err := k.locate(t, a[2], stringAt(a[3]), never)
	n := from.inode
	switch {
	case err != 0:
		return err
	case from.dir.Disk() != to.dir.Disk():
		return syscall.EXDEV
	case !from.plain() || !to.plain():
		return syscall.EBUSY
	case n == nil:
		return syscall.ENOENT
	case flags == exchange:
		return t.Process.Machine.exchange(from, to)
	case flags == noReplace && to.inode != nil:
		return syscall.EEXIST
	case !n.IsDir() && (from.wantsDir || to.wantsDir):
		return syscall.ENOTDIR
	case n.IsDir() && n.Contains(to.dir):
		return syscall.EINVAL
	case to.inode != nil && to.inode.IsDir() && to.inode.Contains(from.dir):
		return syscall.ENOTEMPTY
	case n == to.inode:
		return 0
	case mayChange(from.dir) != 0 || mayChange(to.dir) != 0:
		return max(mayChange(from.dir), mayChange(to.dir))
	case to.inode == nil:
	case n.IsDir() && !to.inode.IsDir():
		return syscall.ENOTDIR
	case !n.IsDir() && to.inode.IsDir():
		return syscall.EISDIR
	case n.IsDir() && !to.inode.Empty():
		return syscall.ENOTEMPTY
	}
	m := t.Process.Machine
	from.dir.Rename(from.name, to.dir, to.name)
	m.moved(from, to, to.inode)
	if to.inode != nil {
		m.reap(to.inode)
	}
	return 0
}

func (m *Machine) exchange(a, b location) syscall.Errno {
	switch {
	case b.inode == nil:
		return syscall.ENOENT
	case a.wantsDir && !a.inode.IsDir(), b.wantsDir && !b.inode.IsDir():
		return syscall.ENOTDIR
	case a.inode.IsDir() && a.inode.Contains(b.dir), b.inode.IsDir() && b.inode.Contains(a.dir):
		return syscall.EINVAL
	case a.inode == b.inode:
		return 0
	case mayChange(a.dir) != 0 || mayChange(b.dir) != 0:
		return syscall.EACCES
	}
	a.dir.Exchange(a.name, b.dir, b.name)
	m.moved(a, b, nil)
	m.moved(b, a, nil)
	return 0
}

// moved follows a rename, which may have replaced an inode.
func (m *Machine) moved(from, to location, replaced *disk.Inode) {
	n := from.inode
	m.touch(from.dir, to.dir)
	n.Changed = m.stamp()
	m.renames++
	m.notifyEntry(from.dir, from.name, n, syscall.IN_MOVED_FROM, m.renames)
	m.notifyEntry(to.dir, to.name, n, syscall.IN_MOVED_TO, m.renames)
	if replaced != nil {
		m.relinked(replaced)
	}
	m.notifySelf(n, syscall.IN_MOVE_SELF)
}

// nameSocket gives a Unix socket a name: a file, or one in the abstract namespace if it starts with a zero.
func (m *Machine) nameSocket(t *Thread, name string, s *unixSocket) syscall.Errno {
	if name[0] != 0 {
		l, err := m.kernel.vacancy(t, currentDir, name, false)
		if err == syscall.EEXIST {
			return syscall.EADDRINUSE
		}
		var n *disk.Inode
		if err == 0 {
			n, err = t.create(l, disk.Socket|0o777)
		}
		if err != 0 {
			return err
		}
		name = decimal(int(n.Number))
	} else if other := m.unixNames[name]; other != nil && !other.closed {
		return syscall.EADDRINUSE
	}
	if m.unixNames == nil {
		m.unixNames = map[string]*unixSocket{}
	}
	m.unixNames[name] = s
	return 0
}

// socketNamed returns the socket that has a name, or nil.
func (m *Machine) socketNamed(t *Thread, name string) (*unixSocket, syscall.Errno) {
	if name != "" && name[0] != 0 {
		n, err := m.kernel.find(t, currentDir, name, true)
		if err != 0 {
			return nil, err
		}
		name = decimal(int(n.Number))
	}
	return m.unixNames[name], 0
}

// currentDir is AT_FDCWD as a call's argument.
const currentDir = 1<<32 + atCurrentDir
