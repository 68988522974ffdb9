//go:build linux && (amd64 || arm64)

package kernel

import (
	"syscall"
	"unsafe"
)

// A socket is a file that takes the socket calls.
type socket interface {
	waitable
	base() *socketBase
	bind(t *Thread, a address) syscall.Errno
	connect(t *Thread, a address) syscall.Errno
	listen(backlog int) syscall.Errno
	accept() (socket, syscall.Errno)
	shutdown(read, write bool) syscall.Errno
	// send takes a nil address for the connected peer.
	send(t *Thread, p []byte, to *address) (int, syscall.Errno)
	// receive returns the whole size of a message, even if p is smaller.
	receive(p []byte, peek bool) (size int, from *address, err syscall.Errno)
}

// A socketBase is what every socket has.
type socketBase struct {
	waitQueue
	machine      *Machine
	family, kind int
	local, peer  address
	bound        bool
	connected    bool
	// pending is an error for the next call to return.
	pending syscall.Errno
	options []optionValue
}

func newSocketBase(m *Machine, family, kind int) socketBase {
	b := socketBase{machine: m, family: family, kind: kind}
	if family == syscall.AF_INET {
		b.local.ip = anyIPv4
	}
	return b
}

func (b *socketBase) base() *socketBase               { return b }
func (b *socketBase) stat(st *syscall.Stat_t)         { st.Mode = syscall.S_IFSOCK | 0o777 }
func (b *socketBase) listen(int) syscall.Errno        { return syscall.EOPNOTSUPP }
func (b *socketBase) accept() (socket, syscall.Errno) { return nil, syscall.EOPNOTSUPP }

func (b *socketBase) takeError() (err syscall.Errno) {
	err, b.pending = b.pending, 0
	return err
}

const socketFlags = syscall.SOCK_NONBLOCK | syscall.SOCK_CLOEXEC

func (k *Kernel) socket(t *Thread, family, kind, protocol int) (int, syscall.Errno) {
	flags := kind & socketFlags
	kind &^= socketFlags
	base := newSocketBase(t.Process.Machine, family, kind)
	internet := family == syscall.AF_INET || family == syscall.AF_INET6
	var s socket
	switch {
	case internet && kind == syscall.SOCK_DGRAM && (protocol == 0 || protocol == syscall.IPPROTO_UDP):
		s = &udpSocket{socketBase: base}
	case internet && kind == syscall.SOCK_STREAM && (protocol == 0 || protocol == syscall.IPPROTO_TCP):
		s = newTCPSocket(base)
	case internet && kind == syscall.SOCK_STREAM: // package net asks for Multipath TCP, and does without
		return 0, syscall.EPROTONOSUPPORT
	case family == syscall.AF_UNIX && (kind == syscall.SOCK_STREAM || kind == syscall.SOCK_DGRAM || kind == syscall.SOCK_SEQPACKET):
		s = &unixSocket{socketBase: base}
	default:
		return 0, k.refuse("socket (family "+decimal(family)+", type "+decimal(kind)+")", syscall.ENOSYS)
	}
	return k.installSocket(t, s, flags), 0
}

func (k *Kernel) installSocket(t *Thread, s socket, flags int) int {
	return k.install(t.Process, describe(s, syscall.O_RDWR|flags&syscall.O_NONBLOCK), flags)
}

// socketCall serves the calls whose first argument is a socket.
func (k *Kernel) socketCall(t *Thread, number uintptr, a *args) (int, syscall.Errno) {
	d := k.lookup(t, a[0])
	if d == nil {
		return 0, syscall.EBADF
	}
	s, ok := d.file.(socket)
	if !ok {
		return 0, syscall.ENOTSOCK
	}
	b := s.base()
	switch number {
	case syscall.SYS_BIND, syscall.SYS_CONNECT:
		to, err := parseAddress(b.family, bytesAt(a[1], a[2]))
		if err != 0 {
			return 0, err
		}
		if number == syscall.SYS_BIND {
			return 0, s.bind(t, to)
		}
		return 0, connect(t, d.description, s, to)
	case syscall.SYS_LISTEN:
		return 0, s.listen(int(int32(a[1])))
	case syscall.SYS_ACCEPT, syscall.SYS_ACCEPT4:
		accepted, err := s.accept()
		if err != 0 {
			return 0, d.orWait(t, err, 0)
		}
		accepted.base().peer.store(b.family, a[1], at[uint32](a[2]))
		if number == syscall.SYS_ACCEPT {
			a[3] = 0
		}
		return k.install(d.owner, describe(accepted, syscall.O_RDWR|int(a[3])&syscall.O_NONBLOCK), int(a[3])), 0
	case syscall.SYS_SHUTDOWN:
		if a[1] > syscall.SHUT_RDWR {
			return 0, syscall.EINVAL
		}
		return 0, s.shutdown(a[1] != syscall.SHUT_WR, a[1] != syscall.SHUT_RD)
	case syscall.SYS_GETSOCKNAME:
		b.local.store(b.family, a[1], at[uint32](a[2]))
	case syscall.SYS_GETPEERNAME:
		if !b.connected {
			return 0, syscall.ENOTCONN
		}
		b.peer.store(b.family, a[1], at[uint32](a[2]))
	case syscall.SYS_SETSOCKOPT:
		return 0, k.setOption(s, option{int(a[1]), int(a[2])}, bytesAt(a[3], a[4]))
	case syscall.SYS_GETSOCKOPT:
		return 0, k.getOption(s, option{int(a[1]), int(a[2])}, a[3], at[uint32](a[4]))
	case syscall.SYS_SENDTO:
		return send(t, d.description, s, bytesAt(a[1], a[2]), bytesAt(a[4], a[5]), int(a[3]))
	case syscall.SYS_RECVFROM:
		n, _, err := receive(t, d.description, s, bytesAt(a[1], a[2]), a[4], at[uint32](a[5]), int(a[3]))
		return n, err
	case syscall.SYS_SENDMSG:
		m := at[syscall.Msghdr](a[1])
		if m.Controllen != 0 {
			return 0, k.refuse("sendmsg (control messages)", syscall.ENOSYS)
		}
		p := k.gather(uintptr(unsafe.Pointer(m.Iov)), uintptr(m.Iovlen))
		return send(t, d.description, s, p, bytesAt(uintptr(unsafe.Pointer(m.Name)), uintptr(m.Namelen)), int(a[2]))
	case syscall.SYS_RECVMSG:
		m := at[syscall.Msghdr](a[1])
		return k.scatter(uintptr(unsafe.Pointer(m.Iov)), uintptr(m.Iovlen), func(p []byte) (int, syscall.Errno) {
			n, truncated, err := receive(t, d.description, s, p, uintptr(unsafe.Pointer(m.Name)), &m.Namelen, int(a[2]))
			if err == 0 {
				m.Controllen = 0
				m.Flags = int32(intOf(truncated)*syscall.MSG_TRUNC | int(a[2])&syscall.MSG_CMSG_CLOEXEC)
			}
			return n, err
		})
	}
	return 0, 0
}

// connect waits for the outcome, on a blocking socket.
func connect(t *Thread, d *description, s socket, to address) syscall.Errno {
	err := s.connect(t, to)
	if err == syscall.EINPROGRESS && d.blocking(0) {
		err = s.connect(t, to) // on loopback it is known already
	}
	if err == syscall.EALREADY && d.blocking(0) {
		err = syscall.EAGAIN
	}
	return d.orWait(t, err, 0)
}

func send(t *Thread, d *description, s socket, p, name []byte, flags int) (int, syscall.Errno) {
	var to *address
	if len(name) > 0 {
		parsed, err := parseAddress(s.base().family, name)
		if err != 0 {
			return 0, err
		}
		to = &parsed
	}
	n, err := s.send(t, p[t.done:], to)
	return d.wrote(t, n, len(p), err, flags)
}

func receive(t *Thread, d *description, s socket, p []byte, name uintptr, nameLength *uint32, flags int) (n int, truncated bool, err syscall.Errno) {
	size, from, err := s.receive(p, flags&syscall.MSG_PEEK != 0)
	switch {
	case err != 0:
		return 0, false, d.orWait(t, err, flags)
	case from != nil:
		from.store(s.base().family, name, nameLength)
	case name != 0:
		*nameLength = 0
	}
	if flags&syscall.MSG_TRUNC != 0 {
		return size, size > len(p), 0
	}
	return min(size, len(p)), size > len(p), 0
}

// readSocket is read(2) on a socket.
func readSocket(s socket, p []byte) (int, syscall.Errno) {
	if len(p) == 0 {
		return 0, 0
	}
	size, _, err := s.receive(p, false)
	return min(size, len(p)), err
}
