//go:build linux && (amd64 || arm64)

package kernel

import (
	"syscall"

	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/model"
)

func (c call) openat() (int, syscall.Errno) {
	return c.k.open(c.t, c.a[0], stringAt(c.a[1]), int(c.a[2]), uint32(c.a[3]))
}

func (c call) mkdirat() (int, syscall.Errno) {
	return c.t.changedNames(c.k.mkdir(c.t, c.a[0], stringAt(c.a[1]), uint32(c.a[2])))
}

func (c call) mknodat() (int, syscall.Errno) {
	return c.t.changedNames(c.k.mknod(c.t, c.a[0], stringAt(c.a[1]), uint32(c.a[2])))
}

func (c call) memfdCreate() (int, syscall.Errno) {
	const closeOnExec, allowSealing, neverExecute = 1, 2, 8
	m := c.t.Process.Machine
	if c.a[1]&^(closeOnExec|allowSealing|neverExecute) != 0 {
		return 0, c.k.refuse("memfd_create flags "+decimal(c.a[1]), syscall.EINVAL)
	}
	if err := c.t.Process.mayOpen(1); err != 0 {
		return 0, err
	}
	n, open := m.memoryDisk().NewInode(disk.Regular|0o777), &description{flags: syscall.O_RDWR}
	n.Hang(m.memory.Root, "memfd:"+stringAt(c.a[0]))
	m.touch(n)
	m.openInode(n, disk.Entry{}, open)
	return c.k.install(c.t.Process, open, int(c.a[1]&closeOnExec)*syscall.O_CLOEXEC), 0
}

func (c call) unlinkat() (int, syscall.Errno) {
	return c.t.changedNames(c.k.unlink(c.t, c.a[0], stringAt(c.a[1]), c.a[2]&atRemoveDir != 0))
}

func (c call) renameat() (int, syscall.Errno) {
	return c.t.changedNames(c.k.rename(c.t, c.a, 0))
}

func (c call) renameat2() (int, syscall.Errno) {
	return c.t.changedNames(c.k.rename(c.t, c.a, c.a[4]))
}

func (c call) linkat() (int, syscall.Errno) {
	return c.t.changedNames(c.k.link(c.t, c.a))
}

func (c call) symlinkat() (int, syscall.Errno) {
	return c.t.changedNames(c.k.symlink(c.t, stringAt(c.a[0]), c.a[1], stringAt(c.a[2])))
}

func (c call) getcwd() (int, syscall.Errno) {
	return c.t.Process.getcwd(bytesAt(c.a[0], c.a[1]))
}

func (c call) chdir() (int, syscall.Errno) {
	return 0, c.t.Process.chdir(c.k.find(c.t, currentDir, stringAt(c.a[0]), true))
}

func (c call) fchdir() (int, syscall.Errno) {
	return 0, c.t.Process.chdir(c.k.findAt(c.t, c.a[0], 0, 0))
}

func (c call) sync() (int, syscall.Errno) {
	return c.t.Process.Machine.device.sync(c.t, nil, 0, maxFileSize, 0)
}

func (c call) fstatat() (int, syscall.Errno) {
	n, err := c.k.findAt(c.t, c.a[0], c.a[1], c.a[3])
	if err != 0 {
		return 0, err
	}
	c.t.Process.Machine.stat(n, at[syscall.Stat_t](c.a[2]))
	return 0, 0
}

func (c call) readlinkat() (int, syscall.Errno) {
	n, err := c.k.findAt(c.t, c.a[0], c.a[1], atNoFollow)
	if err != 0 {
		return 0, err
	}
	if n.Type() != disk.Symlink {
		return 0, syscall.EINVAL
	}
	return copy(bytesAt(c.a[2], c.a[3]), n.Target), 0
}

func (c call) faccessat() (int, syscall.Errno) {
	c.a[3] = 0 // no flags
	return c.faccessat2()
}

func (c call) faccessat2() (int, syscall.Errno) {
	n, err := c.k.findAt(c.t, c.a[0], c.a[1], c.a[3])
	if err != 0 {
		return 0, err
	}
	if uint32(c.a[2])&7&^(n.Mode>>6) != 0 {
		return 0, syscall.EACCES
	}
	return 0, 0
}

func (c call) fchmodat() (int, syscall.Errno) {
	c.a[3] = 0 // no flags
	return c.fchmodat2()
}

func (c call) fchmodat2() (int, syscall.Errno) {
	n, err := c.k.findAt(c.t, c.a[0], c.a[1], c.a[3])
	if err != 0 {
		return 0, err
	}
	return 0, c.t.Process.Machine.chmod(n, c.a[2])
}

func (c call) fchownat() (int, syscall.Errno) {
	n, err := c.k.findAt(c.t, c.a[0], c.a[1], c.a[4])
	if err != 0 {
		return 0, err
	}
	return 0, c.t.Process.Machine.chown(n, c.a[2], c.a[3])
}

func (c call) utimensat() (int, syscall.Errno) {
	n, err := c.k.findAt(c.t, c.a[0], c.a[1], c.a[3])
	if err != 0 {
		return 0, err
	}
	c.t.Process.Machine.setTimes(n, at[[2]syscall.Timespec](c.a[2]))
	return 0, 0
}

func (c call) statfs() (int, syscall.Errno) {
	if _, err := c.k.findAt(c.t, currentDir, c.a[0], 0); err != 0 {
		return 0, err
	}
	c.t.Process.Machine.statfs(at[syscall.Statfs_t](c.a[1]))
	return 0, 0
}

func (c call) truncate() (int, syscall.Errno) {
	size := int64(c.a[1])
	if size < 0 {
		return 0, syscall.EINVAL
	}
	n, err := c.k.findAt(c.t, currentDir, c.a[0], 0)
	switch {
	case err != 0:
		return 0, err
	case n.IsDir():
		return 0, syscall.EISDIR
	case n.Type() != disk.Regular:
		return 0, syscall.EINVAL
	case n.Mode&syscall.S_IWUSR == 0:
		return 0, syscall.EACCES
	}
	return c.t.Process.Machine.truncate(c.t, n, size)
}

// A fileCall is a call whose first argument is an open file on a disk.
type fileCall struct {
	k *Kernel
	t *Thread
	a *args
	f *diskFile
}

// onFile returns a handler that fails with otherwise for any other kind of descriptor.
func onFile(serve func(fileCall) (int, syscall.Errno), otherwise syscall.Errno) handler {
	return func(c call) (int, syscall.Errno) {
		f, err := c.k.usableFile(c.t, c.a[0], otherwise)
		if err != 0 {
			return 0, err
		}
		return serve(fileCall{c.k, c.t, c.a, f})
	}
}

func (fileCall) ignore() (int, syscall.Errno) { return 0, 0 }

func (c fileCall) pread() (int, syscall.Errno) {
	offset := int64(c.a[3])
	if offset < 0 {
		return 0, syscall.EINVAL
	}
	return c.f.readAt(c.t, bytesAt(c.a[1], c.a[2]), offset)
}

func (c fileCall) pwrite() (int, syscall.Errno) {
	offset := int64(c.a[3])
	if offset < 0 {
		return 0, syscall.EINVAL
	}
	return c.f.writeAt(c.t, bytesAt(c.a[1], c.a[2]), &offset)
}

func (c fileCall) preadv() (int, syscall.Errno) {
	offset := int64(c.a[3])
	if offset < 0 {
		return 0, syscall.EINVAL
	}
	return c.k.scatter(c.a[1], c.a[2], func(p []byte) (int, syscall.Errno) { return c.f.readAt(c.t, p, offset) })
}

func (c fileCall) pwritev() (int, syscall.Errno) {
	offset := int64(c.a[3])
	if offset < 0 {
		return 0, syscall.EINVAL
	}
	return c.f.writeAt(c.t, c.k.gather(c.a[1], c.a[2]), &offset)
}

func (c fileCall) lseek() (int, syscall.Errno) {
	return c.f.seek(int64(c.a[1]), c.a[2])
}

func (c fileCall) getdents() (int, syscall.Errno) {
	return c.f.list(bytesAt(c.a[1], c.a[2]))
}

func (c fileCall) fsync() (int, syscall.Errno) {
	if c.f.inode.Type() == disk.Device {
		return 0, syscall.EINVAL
	}
	return c.f.machine.device.sync(c.t, c.f, 0, maxFileSize, 0)
}

// syncFileRange promises nothing: see the warning in sync_file_range(2).
func (c fileCall) syncFileRange() (int, syscall.Errno) {
	return c.f.machine.device.take(c.t, c.f.inode, writeTime, 0)
}

func (c fileCall) ftruncate() (int, syscall.Errno) {
	size := int64(c.a[1])
	if size < 0 || !c.f.writable() || c.f.inode.Type() != disk.Regular {
		return 0, syscall.EINVAL
	}
	return c.f.machine.truncate(c.t, c.f.inode, size)
}

func (c fileCall) fallocate() (int, syscall.Errno) {
	return c.f.allocate(c.t, c.a[1], int64(c.a[2]), int64(c.a[3]))
}

func (c fileCall) flock() (int, syscall.Errno) {
	return 0, c.f.flock(c.t, c.a[1])
}

func (c fileCall) fchmod() (int, syscall.Errno) {
	return 0, c.f.machine.chmod(c.f.inode, c.a[1])
}

func (c fileCall) fchown() (int, syscall.Errno) {
	return 0, c.f.machine.chown(c.f.inode, c.a[1], c.a[2])
}

func (c call) fstatfs() (int, syscall.Errno) {
	if c.k.lookup(c.t, c.a[0]) == nil {
		return 0, syscall.EBADF
	}
	c.t.Process.Machine.statfs(at[syscall.Statfs_t](c.a[1]))
	return 0, 0
}

// statfs describes an ext4 of a terabyte, which is either half free or full.
func (m *Machine) statfs(st *syscall.Statfs_t) {
	const blocks = 1 << 40 / disk.PageSize
	free := uint64(blocks / 2 * intOf(m.trouble(model.FullDisk) == nil))
	*st = syscall.Statfs_t{Type: 0xef53, Bsize: disk.PageSize, Frsize: disk.PageSize, Blocks: blocks, Bfree: free, Bavail: free, Files: 1 << 26, Ffree: 1 << 25, Namelen: maxName}
}
