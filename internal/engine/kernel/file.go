//go:build linux && (amd64 || arm64)

package kernel

import (
	"strings"
	"syscall"
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/model"
)

const (
	openPath      = 0x200000
	openTemporary = 0x400000
	// maxFileSize is ext4's.
	maxFileSize = 1<<44 - disk.PageSize
)

// A diskFile is an open file or directory.
type diskFile struct {
	machine *Machine
	inode   *disk.Inode
	open    *description
	offset  int64
	// opened is the name that it was opened by.
	opened *disk.Entry
	// listing is a directory's entries as they were when reading them began.
	listing []string
	// failedSyncs is the inode's count when this file was last told of one.
	failedSyncs int
}

// diskFile returns the open file of a descriptor, or otherwise if it is something else.
func (k *Kernel) diskFile(t *Thread, fd uintptr, otherwise syscall.Errno) (*diskFile, syscall.Errno) {
	d := k.lookup(t, fd)
	if d == nil {
		return nil, syscall.EBADF
	}
	if f, ok := d.file.(*diskFile); ok {
		f.inode.GoBy(*f.opened)
		return f, 0
	}
	return nil, otherwise
}

// usableFile is diskFile for a call that a descriptor opened with O_PATH does not allow.
func (k *Kernel) usableFile(t *Thread, fd uintptr, otherwise syscall.Errno) (*diskFile, syscall.Errno) {
	f, err := k.diskFile(t, fd, otherwise)
	if err == 0 && f.open.flags&openPath != 0 {
		return nil, syscall.EBADF
	}
	return f, err
}

// openInode makes a description refer to an inode, which an entry has led to unless that is empty.
func (m *Machine) openInode(n *disk.Inode, by disk.Entry, open *description) *diskFile {
	f := &diskFile{machine: m, inode: n, open: open, opened: n.Open(by), failedSyncs: n.FailedSyncs}
	open.file = f
	f.notify(syscall.IN_OPEN)
	return f
}

func (k *Kernel) open(t *Thread, dirFD uintptr, path string, flags int, mode uint32) (int, syscall.Errno) {
	if flags&openPath != 0 {
		flags &= openPath | syscall.O_CLOEXEC | syscall.O_DIRECTORY | syscall.O_NOFOLLOW
	}
	creates, access := flags&syscall.O_CREAT != 0, flags&syscall.O_ACCMODE
	exclusive := creates && flags&syscall.O_EXCL != 0
	writes := access != syscall.O_RDONLY || flags&syscall.O_TRUNC != 0
	if err := t.Process.mayOpen(1); err != 0 {
		return 0, err
	}
	if flags&openTemporary != 0 {
		return k.openUnnamed(t, dirFD, path, flags, mode)
	}
	follow := always
	if exclusive || flags&syscall.O_NOFOLLOW != 0 && (creates || !strings.HasSuffix(path, "/")) {
		follow = never
	} else if creates {
		follow = unlessSlash
	}
	l, stream, err := k.locateOpen(t, dirFD, path, follow)
	m, n, created := t.Process.Machine, l.inode, false
	if stream != nil {
		if f, ok := stream.file.(*diskFile); ok {
			n, stream = f.inode, nil
		}
	}
	switch {
	case err != 0:
	case creates && l.wantsDir && l.plain():
		err = syscall.EISDIR
	case n == nil && !creates:
		err = syscall.ENOENT
	case n == nil:
		err = mayChange(l.dir)
		if err == 0 {
			n, err = t.create(l, disk.Regular|mode&0o7777)
		}
		created = true
	case exclusive:
		err = syscall.EEXIST
	case (l.wantsDir || flags&syscall.O_DIRECTORY != 0) && !n.IsDir():
		err = syscall.ENOTDIR
	case flags&openPath != 0:
	case n.Type() == disk.Symlink:
		err = syscall.ELOOP
	case n.Type() == disk.Socket:
		err = syscall.ENXIO
	case n.IsDir() && (writes || creates):
		err = syscall.EISDIR
	case writes && n.Mode&syscall.S_IWUSR == 0, access != syscall.O_WRONLY && n.Mode&syscall.S_IRUSR == 0:
		err = syscall.EACCES
	}
	if err != 0 {
		return 0, err
	}
	open := &description{flags: flags &^ (syscall.O_CREAT | syscall.O_EXCL | syscall.O_TRUNC | syscall.O_CLOEXEC | syscall.O_NOCTTY)}
	switch {
	case stream != nil:
		open.reopen(stream.description)
	case n.Type() == disk.FIFO && flags&openPath == 0:
		return m.openFIFO(t, n, l.entry(), open, flags)
	default:
		n.GoBy(l.entry())
		m.openInode(n, l.entry(), open)
	}
	fd := k.install(t.Process, open, flags)
	truncates := !created && flags&syscall.O_TRUNC != 0 && n.Type() == disk.Regular
	if truncates {
		m.resize(n, 0)
	}
	if created || truncates {
		return m.device.take(t, n, nameTime, fd)
	}
	return fd, 0
}

// openUnnamed is open(2) with O_TMPFILE.
func (k *Kernel) openUnnamed(t *Thread, dirFD uintptr, path string, flags int, mode uint32) (int, syscall.Errno) {
	m := t.Process.Machine
	dir, err := k.find(t, dirFD, path, true)
	switch {
	case flags&syscall.O_ACCMODE == syscall.O_RDONLY || flags&syscall.O_CREAT != 0:
		return 0, syscall.EINVAL
	case err != 0:
		return 0, err
	case !dir.IsDir():
		return 0, syscall.ENOTDIR
	case mayChange(dir) != 0:
		return 0, mayChange(dir)
	case m.device.fails(t, model.FullDisk, dir):
		return 0, syscall.ENOSPC
	}
	n, open := dir.Disk().NewInode(disk.Regular|mode&0o7777&^t.Process.umask), &description{flags: flags &^ (syscall.O_EXCL | syscall.O_CLOEXEC)}
	n.Hang(dir, "#"+decimal(n.Number))
	n.Unborn = flags&syscall.O_EXCL == 0
	m.touch(n)
	n.Accessed = n.Modified
	m.openInode(n, disk.Entry{}, open)
	return m.device.take(t, n, nameTime, k.install(t.Process, open, flags))
}

func (f *diskFile) stat(st *syscall.Stat_t) { f.machine.stat(f.inode, st) }

func (f *diskFile) unread() int { return int(f.inode.Size - f.offset) }

func (f *diskFile) close() {
	f.machine.unlockAll(f)
	if f.writable() {
		f.notify(syscall.IN_CLOSE_WRITE)
	} else {
		f.notify(syscall.IN_CLOSE_NOWRITE)
	}
	f.inode.Close(f.opened)
	f.machine.reap(f.inode)
}

func (f *diskFile) notify(event uint32) {
	if f.open.flags&openPath == 0 && len(f.machine.watches) > 0 {
		f.machine.notifyAs(*f.opened, f.inode, event)
	}
}

func (m *Machine) stat(n *disk.Inode, st *syscall.Stat_t) {
	m.collectMapped(n, 0, maxFileSize)
	n.Observe()
	*st = syscall.Stat_t{
		Dev: uint64(1 + intOf(n.Disk() != m.files)), Ino: n.Number, Mode: n.Mode, Uid: userID, Gid: userID, Size: n.Size, Blksize: disk.PageSize, Blocks: n.Pages() * disk.PageSize / 512,
		Atim: syscall.NsecToTimespec(n.Accessed), Mtim: syscall.NsecToTimespec(n.Modified), Ctim: syscall.NsecToTimespec(n.Changed),
	}
	if !n.Removed() {
		st.Nlink = linkCount(n.Links)
	}
}

func (f *diskFile) read(t *Thread, p []byte) (int, syscall.Errno) {
	n, err := f.readAt(t, p, f.offset)
	f.offset += int64(n)
	return n, err
}

// misaligned tells whether O_DIRECT rules a transfer out.
func (f *diskFile) misaligned(p []byte, offset int64) bool {
	address := uintptr(unsafe.Pointer(unsafe.SliceData(p)))
	if unsafe.SliceData(p) == unsafe.SliceData(f.machine.kernel.scratch) {
		address = 0
	}
	return f.open.flags&syscall.O_DIRECT != 0 && (address|uintptr(len(p))|uintptr(offset))%disk.SectorSize != 0
}

func (f *diskFile) readAt(t *Thread, p []byte, offset int64) (int, syscall.Errno) {
	m := f.machine
	switch {
	case f.open.flags&syscall.O_ACCMODE == syscall.O_WRONLY || f.open.flags&openPath != 0:
		return 0, syscall.EBADF
	case f.inode.Type() == disk.Device:
		return readDevice(t, f.inode.Target, p), 0
	case f.inode.IsDir():
		return 0, syscall.EISDIR
	case f.misaligned(p, offset):
		return 0, syscall.EINVAL
	case len(p) > 0 && m.device.fails(t, model.ReadError, f.inode):
		return 0, syscall.EIO
	}
	m.collectMapped(f.inode, offset, offset+int64(len(p)))
	m.device.noteRead(t, f.inode)
	n := f.inode.ReadAt(p, offset)
	if n > 0 {
		f.notify(syscall.IN_ACCESS)
	}
	return n, 0
}

func (f *diskFile) write(t *Thread, p []byte) (int, syscall.Errno) { return f.writeAt(t, p, &f.offset) }

// writeAt changes the file at once, and then takes its time.
func (f *diskFile) writeAt(t *Thread, p []byte, offset *int64) (int, syscall.Errno) {
	m, n, at := f.machine, f.inode, *offset
	if f.open.flags&syscall.O_APPEND != 0 { // even for pwrite(2), as its BUGS section says
		at = n.Size
	}
	switch {
	case f.open.flags&syscall.O_ACCMODE == syscall.O_RDONLY:
		return 0, syscall.EBADF
	case n.Type() == disk.Device:
		return writeDevice(n.Target, p)
	case len(p) == 0:
		return 0, 0
	case f.misaligned(p, at):
		return 0, syscall.EINVAL
	case at >= t.Process.largestFile():
		return 0, t.Process.tooLarge()
	}
	p = p[:min(int64(len(p)), t.Process.largestFile()-at)]
	m.collectMapped(n, at, at+int64(len(p)))
	appends := at >= n.Size
	written, err := m.device.write(t, n, p, at)
	if err != 0 {
		return 0, err
	}
	*offset = at + int64(written)
	m.touch(n)
	m.refreshMapped(n, at, *offset)
	if appends {
		n.Unobserve() // copying to a mapping is no read
	}
	f.notify(syscall.IN_MODIFY)
	if f.open.flags&syscall.O_DSYNC != 0 {
		return m.device.sync(t, f, at, *offset, written)
	}
	_, err = m.device.take(t, n, writeTime+int64(written)/bytesPerNanosecond, written)
	if at/disk.PageSize != (*offset-1)/disk.PageSize && f.open.flags&syscall.O_DIRECT == 0 {
		t.Process.lastWrite = longWrite{f, n.Disk().Mark(), at, *offset, m.kernel.timeline.Now, t.operation.due, appends}
	}
	return 0, err
}

func (m *Machine) resize(n *disk.Inode, size int64) {
	old := n.Size
	m.collectMapped(n, 0, min(old, size))
	n.Truncate(size)
	m.touch(n)
	m.refreshMapped(n, min(old, size), max(old, size))
	m.notify(n, syscall.IN_MODIFY)
}

func (m *Machine) truncate(t *Thread, n *disk.Inode, size int64) (int, syscall.Errno) {
	if size > max(n.Size, t.Process.largestFile()) {
		return 0, t.Process.tooLarge()
	}
	m.resize(n, size)
	return m.device.take(t, n, nameTime, 0)
}

func (f *diskFile) writable() bool { return f.open.flags&syscall.O_ACCMODE != syscall.O_RDONLY }

func (f *diskFile) allocate(t *Thread, mode uintptr, offset, length int64) (int, syscall.Errno) {
	const keepSize, punchHole, zeroRange = 1, 2, 16
	m, n, end := f.machine, f.inode, offset+length
	switch {
	case offset < 0 || length <= 0:
		return 0, syscall.EINVAL
	case mode&^keepSize != 0 && mode != punchHole|keepSize && mode&^keepSize != zeroRange:
		return 0, syscall.EOPNOTSUPP
	case !f.writable():
		return 0, syscall.EBADF
	case n.Type() != disk.Regular:
		return 0, syscall.ENODEV
	case end > maxFileSize || end < 0:
		return 0, syscall.EFBIG
	case mode&keepSize == 0 && end > max(n.Size, t.Process.largestFile()):
		return 0, t.Process.tooLarge()
	case mode&punchHole == 0 && n.Room(offset, 1) == 0 && m.device.fails(t, model.FullDisk, n):
		return 0, syscall.ENOSPC
	}
	if mode&^keepSize != 0 {
		m.collectMapped(n, offset, end)
		n.Zero(offset, end, mode&punchHole != 0)
		m.touch(n)
		m.refreshMapped(n, offset, end)
	}
	if mode&punchHole == 0 {
		n.Reserve(end)
	}
	if mode&keepSize == 0 && end > n.Size {
		m.resize(n, end)
	} else {
		f.notify(syscall.IN_MODIFY)
	}
	return m.device.take(t, n, nameTime, 0)
}

func (f *diskFile) seek(offset int64, whence uintptr) (int, syscall.Errno) {
	const set, current, end, data, hole = 0, 1, 2, 3, 4
	if f.inode.Type() == disk.Device {
		return 0, 0
	}
	if whence >= end {
		f.inode.Observe()
	}
	switch whence {
	case set:
	case current:
		offset += f.offset
	case end:
		offset += f.inode.Size
	case data, hole: // lseek(2) allows a file system to show no holes
		if offset < 0 || offset >= f.inode.Size {
			return 0, syscall.ENXIO
		}
		if whence == hole {
			offset = f.inode.Size
		}
	default:
		return 0, syscall.EINVAL
	}
	if offset < 0 || offset > maxFileSize {
		return 0, syscall.EINVAL
	}
	f.offset = offset
	return int(offset), 0
}

// list is getdents64(2). As on ext4, the order follows a hash of the names.
func (f *diskFile) list(p []byte) (int, syscall.Errno) {
	dir := f.inode
	switch {
	case !dir.IsDir():
		return 0, syscall.ENOTDIR
	case dir.Removed():
		return 0, syscall.ENOENT
	case f.offset == 0:
		f.listing = dir.Names(f.machine.kernel.draws.Aside(f.machine.key))
	}
	f.notify(syscall.IN_ACCESS)
	const header = unsafe.Offsetof(syscall.Dirent{}.Name)
	used := 0
	for ; f.offset < int64(len(f.listing))+2; f.offset++ {
		name, n := ".."[:min(f.offset+1, 2)], dir
		if f.offset >= 2 {
			name = f.listing[f.offset-2]
			n = dir.Lookup(name)
		}
		if n == nil {
			continue
		}
		size := (int(header) + len(name) + 8) &^ 7
		if used+size > len(p) {
			return used, syscall.EINVAL * syscall.Errno(intOf(used == 0))
		}
		entry := syscall.Dirent{Ino: n.Number, Off: f.offset + 1, Reclen: uint16(size), Type: uint8(n.Type() >> 12)}
		copy(bytesOf(&entry)[header:], name)
		used += copy(p[used:], bytesOf(&entry)[:size])
	}
	return used, 0
}
