//go:build linux && (amd64 || arm64)

package kernel

import (
	"syscall"

	"github.com/seedsweep/seedsweep/internal/engine/rt"
)

// blocked is what a call returns, in place of an error, when its thread must wait. Whatever it waits
// for finishes the call or has it made again.
const blocked = ^syscall.Errno(0)

// Serve serves the thread's call, and tells whether the thread must wait for its result.
func (k *Kernel) Serve(t *Thread) bool {
	result, err := k.call(t, t.Call.Number, &t.Call.Args)
	if t.waiting = err == blocked; !t.waiting {
		t.setResult(result, err)
	}
	return t.waiting
}

type args = [6]uintptr

func (k *Kernel) call(t *Thread, number uintptr, a *args) (int, syscall.Errno) {
	if number >= rt.PollWait && number <= rt.PollUnblock {
		return k.poll(t, number, a)
	}
	if t.CutOff {
		printing := number == syscall.SYS_WRITE && a[0] <= 2
		// An aborted task may be the last user of a file that someone else has closed.
		closing := number == syscall.SYS_CLOSE && !t.Process.dead
		if !printing && !closing {
			return 0, syscall.EIO
		}
	}
	switch number {
	case syscall.SYS_READ:
		return k.read(t, a[0], bytesAt(a[1], a[2]))
	case syscall.SYS_WRITE:
		return k.write(t, a[0], bytesAt(a[1], a[2]))
	case syscall.SYS_READV:
		return k.scatter(a[1], a[2], func(p []byte) (int, syscall.Errno) { return k.read(t, a[0], p) })
	case syscall.SYS_WRITEV:
		return k.write(t, a[0], k.gather(a[1], a[2]))
	case syscall.SYS_CLOSE:
		return 0, k.close(t, a[0])
	case syscall.SYS_FCNTL:
		return k.fcntl(t, a[0], a[1], a[2])
	case syscall.SYS_DUP:
		return k.fcntl(t, a[0], syscall.F_DUPFD, 0)
	case syscall.SYS_IOCTL:
		return 0, k.ioctl(t, a[0], a[1], a[2])
	case syscall.SYS_FSTAT:
		return 0, k.fstat(t, a[0], at[syscall.Stat_t](a[1]))
	case syscall.SYS_PIPE2:
		return 0, k.pipe(t, at[[2]int32](a[0]), int(a[1]))
	case syscall.SYS_SPLICE, syscall.SYS_SENDFILE:
		return 0, syscall.EINVAL // as for files that cannot be spliced, so callers copy instead

	case syscall.SYS_SOCKETPAIR:
		return 0, k.socketPair(t, int(a[0]), int(a[1]), at[[2]int32](a[3]))
	case syscall.SYS_SOCKET:
		return k.socket(t, int(a[0]), int(a[1]), int(a[2]))
	case syscall.SYS_BIND, syscall.SYS_CONNECT, syscall.SYS_LISTEN, syscall.SYS_ACCEPT, syscall.SYS_ACCEPT4,
		syscall.SYS_SHUTDOWN, syscall.SYS_GETSOCKNAME, syscall.SYS_GETPEERNAME, syscall.SYS_SETSOCKOPT,
		syscall.SYS_GETSOCKOPT, syscall.SYS_SENDTO, syscall.SYS_RECVFROM, syscall.SYS_SENDMSG, syscall.SYS_RECVMSG:
		return k.socketCall(t, number, a)
	}
	return k.fileCall(t, number, a)
}

// refuse reports a form of a call that is not simulated.
func (k *Kernel) refuse(what string, err syscall.Errno) syscall.Errno {
	k.owner.Refuse(what)
	return err
}
