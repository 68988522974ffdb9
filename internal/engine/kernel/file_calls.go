//go:build linux && (amd64 || arm64)

package kernel

import (
	"syscall"

	"github.com/seedsweep/seedsweep/internal/engine/disk"
)

// Calls that are newer than package syscall, and have one number everywhere.
const (
	sysOpenat2    = 437
	sysFaccessat2 = 439
	sysFchmodat2  = 452
)

// fileCall serves the calls on paths and on open files.
func (k *Kernel) fileCall(t *Thread, number uintptr, a *args) (int, syscall.Errno) {
	p := t.Process
	switch number {
	case syscall.SYS_OPENAT:
		return k.open(t, a[0], stringAt(a[1]), int(a[2]), uint32(a[3]))
	case syscall.SYS_MKDIRAT:
		return t.changedNames(k.mkdir(t, a[0], stringAt(a[1]), uint32(a[2])))
	case syscall.SYS_UNLINKAT:
		return t.changedNames(k.unlink(t, a[0], stringAt(a[1]), a[2]&atRemoveDir != 0))
	case syscall.SYS_RENAMEAT:
		return t.changedNames(k.rename(t, a, 0))
	case sysRenameat2:
		return t.changedNames(k.rename(t, a, a[4]))
	case syscall.SYS_LINKAT:
		return t.changedNames(k.link(t, a))
	case syscall.SYS_SYMLINKAT:
		return t.changedNames(k.symlink(t, stringAt(a[0]), a[1], stringAt(a[2])))
	case syscall.SYS_GETCWD:
		return p.getcwd(bytesAt(a[0], a[1]))
	case syscall.SYS_CHDIR:
		return 0, p.chdir(k.find(t, currentDir, stringAt(a[0]), true))
	case syscall.SYS_FCHDIR:
		return 0, p.chdir(k.findAt(t, a[0], 0, 0))
	case syscall.SYS_SYNC, sysSyncfs:
		return p.Machine.device.sync(t, nil, 0)
	case sysCopyFileRange, sysOpenat2, sysStatx: // as on an older kernel, which every caller allows for
		return 0, syscall.ENOSYS

	case SysFstatat, syscall.SYS_READLINKAT, syscall.SYS_FACCESSAT, sysFaccessat2, syscall.SYS_FCHMODAT, sysFchmodat2,
		syscall.SYS_FCHOWNAT, syscall.SYS_UTIMENSAT, syscall.SYS_TRUNCATE, syscall.SYS_STATFS:
		return k.inodeCall(t, number, a)
	case syscall.SYS_PREAD64, syscall.SYS_PWRITE64, syscall.SYS_PREADV, syscall.SYS_PWRITEV, syscall.SYS_LSEEK, syscall.SYS_FADVISE64:
		return k.openFileCall(t, number, a, syscall.ESPIPE)
	case syscall.SYS_GETDENTS64:
		return k.openFileCall(t, number, a, syscall.ENOTDIR)
	case syscall.SYS_FSYNC, syscall.SYS_FDATASYNC, sysSyncFileRange, syscall.SYS_FTRUNCATE, syscall.SYS_FALLOCATE,
		syscall.SYS_FLOCK, syscall.SYS_FCHMOD, syscall.SYS_FCHOWN, syscall.SYS_FSTATFS, syscall.SYS_READAHEAD:
		return k.openFileCall(t, number, a, syscall.EINVAL)
	case syscall.SYS_MMAP:
		return k.mmap(t, a)
	case syscall.SYS_MUNMAP, syscall.SYS_MSYNC, syscall.SYS_MADVISE, syscall.SYS_MPROTECT, syscall.SYS_MLOCK, syscall.SYS_MUNLOCK:
		return k.mappingCall(t, number, a)
	}
	return k.systemCall(t, number, a)
}

// inodeCall serves the calls that look up a path and then need only its inode.
func (k *Kernel) inodeCall(t *Thread, number uintptr, a *args) (int, syscall.Errno) {
	dirFD, path, flags := a[0], a[1], uintptr(0)
	switch number {
	case syscall.SYS_TRUNCATE, syscall.SYS_STATFS:
		dirFD, path = currentDir, a[0]
	case syscall.SYS_READLINKAT:
		flags = atNoFollow
	case SysFstatat, sysFaccessat2, sysFchmodat2, syscall.SYS_UTIMENSAT:
		flags = a[3]
	case syscall.SYS_FCHOWNAT:
		flags = a[4]
	}
	if number == syscall.SYS_TRUNCATE && int64(a[1]) < 0 {
		return 0, syscall.EINVAL
	}
	n, err := k.findAt(t, dirFD, path, flags)
	if err != 0 {
		return 0, err
	}
	m := t.Process.Machine
	switch number {
	case SysFstatat:
		statInode(n, at[syscall.Stat_t](a[2]))
	case syscall.SYS_READLINKAT:
		if n.Type() != disk.Symlink {
			return 0, syscall.EINVAL
		}
		return copy(bytesAt(a[2], a[3]), n.Target), 0
	case syscall.SYS_FACCESSAT, sysFaccessat2:
		if uint32(a[2])&7&^(n.Mode>>6) != 0 {
			return 0, syscall.EACCES
		}
	case syscall.SYS_FCHMODAT, sysFchmodat2:
		return 0, chmod(n, a[2])
	case syscall.SYS_FCHOWNAT:
		return 0, chown(a[2], a[3])
	case syscall.SYS_UTIMENSAT:
		m.setTimes(n, at[[2]syscall.Timespec](a[2]))
	case syscall.SYS_STATFS:
		m.statfs(at[syscall.Statfs_t](a[1]))
	case syscall.SYS_TRUNCATE:
		switch {
		case n.IsDir():
			return 0, syscall.EISDIR
		case n.Type() != disk.Regular:
			return 0, syscall.EINVAL
		case n.Mode&syscall.S_IWUSR == 0:
			return 0, syscall.EACCES
		}
		return m.truncate(t, n, int64(a[1]))
	}
	return 0, 0
}

// openFileCall serves the calls whose first argument is an open file on a disk.
func (k *Kernel) openFileCall(t *Thread, number uintptr, a *args, otherwise syscall.Errno) (int, syscall.Errno) {
	f, err := k.diskFile(t, a[0], otherwise)
	if err != 0 {
		return 0, err
	}
	switch offset := int64(a[3]); number {
	case syscall.SYS_PREAD64, syscall.SYS_PWRITE64, syscall.SYS_PREADV, syscall.SYS_PWRITEV:
		switch {
		case offset < 0:
			return 0, syscall.EINVAL
		case number == syscall.SYS_PREAD64:
			return f.readAt(t, bytesAt(a[1], a[2]), offset)
		case number == syscall.SYS_PWRITE64:
			return f.writeAt(t, bytesAt(a[1], a[2]), &offset)
		case number == syscall.SYS_PWRITEV:
			return f.writeAt(t, k.gather(a[1], a[2]), &offset)
		}
		return k.scatter(a[1], a[2], func(p []byte) (int, syscall.Errno) { return f.readAt(t, p, offset) })
	case syscall.SYS_LSEEK:
		return f.seek(int64(a[1]), a[2])
	case syscall.SYS_GETDENTS64:
		return f.list(bytesAt(a[1], a[2]))
	case syscall.SYS_FSYNC, syscall.SYS_FDATASYNC:
		return f.machine.device.sync(t, f.inode, 0)
	case sysSyncFileRange: // it promises nothing: see the warning in sync_file_range(2)
		return f.machine.device.take(t, writeTime, 0)
	case syscall.SYS_FTRUNCATE:
		if int64(a[1]) < 0 || !f.writable() {
			return 0, syscall.EINVAL
		}
		return f.machine.truncate(t, f.inode, int64(a[1]))
	case syscall.SYS_FALLOCATE:
		return f.allocate(t, a[1], int64(a[2]), int64(a[3]))
	case syscall.SYS_FLOCK:
		return 0, f.flock(t, a[1])
	case syscall.SYS_FCHMOD:
		return 0, chmod(f.inode, a[1])
	case syscall.SYS_FCHOWN:
		return 0, chown(a[1], a[2])
	case syscall.SYS_FSTATFS:
		f.machine.statfs(at[syscall.Statfs_t](a[1]))
	}
	return 0, 0
}

func chmod(n *disk.Inode, mode uintptr) syscall.Errno {
	if n.Type() == disk.Symlink {
		return syscall.EOPNOTSUPP
	}
	n.Mode = n.Type() | uint32(mode)&0o7777
	return 0
}

// chown succeeds only if it changes nothing: every file is the one user's, who is not root.
func chown(user, group uintptr) syscall.Errno {
	for _, id := range [...]int32{int32(user), int32(group)} {
		if id != -1 && id != userID {
			return syscall.EPERM
		}
	}
	return 0
}

func (m *Machine) setTimes(n *disk.Inode, times *[2]syscall.Timespec) {
	const now, omit = 1<<30 - 1, 1<<30 - 2
	n.Changed = m.Clock.Wall(m.kernel.timeline.Now)
	for i, field := range [...]*int64{&n.Accessed, &n.Modified} {
		if times == nil || times[i].Nsec == now {
			*field = n.Changed
		} else if times[i].Nsec != omit {
			*field = times[i].Nano()
		}
	}
}

// statfs describes an ext4 of a terabyte, which is either half free or full.
func (m *Machine) statfs(st *syscall.Statfs_t) {
	const blocks = 1 << 40 / disk.PageSize
	free := uint64(blocks / 2 * intOf(!m.device.has(FullDisk)))
	*st = syscall.Statfs_t{Type: 0xef53, Bsize: disk.PageSize, Frsize: disk.PageSize, Blocks: blocks, Bfree: free, Bavail: free, Files: 1 << 26, Ffree: 1 << 25, Namelen: maxName}
}
