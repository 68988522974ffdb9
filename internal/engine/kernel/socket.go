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

func (c call) socket() (int, syscall.Errno) {
	return c.k.socket(c.t, int(c.a[0]), int(c.a[1]), int(c.a[2]))
}

func (c call) socketpair() (int, syscall.Errno) {
	return 0, c.k.socketPair(c.t, int(c.a[0]), int(c.a[1]), at[[2]int32](c.a[3]))
}

// A socketCall is a call whose first argument is a socket.
type socketCall struct {
	k *Kernel
	t *Thread
	a *args
	d *descriptor
	s socket
}

func onSocket(serve func(socketCall) (int, syscall.Errno)) handler {
	return func(c call) (int, syscall.Errno) {
		d := c.k.lookup(c.t, c.a[0])
		if d == nil {
			return 0, syscall.EBADF
		}
		s, ok := d.file.(socket)
		if !ok {
			return 0, syscall.ENOTSOCK
		}
		return serve(socketCall{c.k, c.t, c.a, d, s})
	}
}

func (c socketCall) bind() (int, syscall.Errno) {
	to, err := parseAddress(c.s.base().family, bytesAt(c.a[1], c.a[2]))
	if err != 0 {
		return 0, err
	}
	return 0, c.s.bind(c.t, to)
}

func (c socketCall) connect() (int, syscall.Errno) {
	to, err := parseAddress(c.s.base().family, bytesAt(c.a[1], c.a[2]))
	if err != 0 {
		return 0, err
	}
	return 0, connect(c.t, c.d.description, c.s, to)
}

func (c socketCall) listen() (int, syscall.Errno) {
	return 0, c.s.listen(int(int32(c.a[1])))
}

func (c socketCall) accept() (int, syscall.Errno) {
	c.a[3] = 0 // no flags
	return c.accept4()
}

func (c socketCall) accept4() (int, syscall.Errno) {
	accepted, err := c.s.accept()
	if err != 0 {
		return 0, c.d.orWait(c.t, err, 0)
	}
	accepted.base().peer.store(c.s.base().family, c.a[1], at[uint32](c.a[2]))
	flags := int(c.a[3])
	return c.k.install(c.d.owner, describe(accepted, syscall.O_RDWR|flags&syscall.O_NONBLOCK), flags), 0
}

func (c socketCall) shutdown() (int, syscall.Errno) {
	how := c.a[1]
	if how > syscall.SHUT_RDWR {
		return 0, syscall.EINVAL
	}
	return 0, c.s.shutdown(how != syscall.SHUT_WR, how != syscall.SHUT_RD)
}

func (c socketCall) getsockname() (int, syscall.Errno) {
	b := c.s.base()
	b.local.store(b.family, c.a[1], at[uint32](c.a[2]))
	return 0, 0
}

func (c socketCall) getpeername() (int, syscall.Errno) {
	b := c.s.base()
	if !b.connected {
		return 0, syscall.ENOTCONN
	}
	b.peer.store(b.family, c.a[1], at[uint32](c.a[2]))
	return 0, 0
}

func (c socketCall) setsockopt() (int, syscall.Errno) {
	return 0, c.k.setOption(c.s, option{int(c.a[1]), int(c.a[2])}, bytesAt(c.a[3], c.a[4]))
}

func (c socketCall) getsockopt() (int, syscall.Errno) {
	return 0, c.k.getOption(c.s, option{int(c.a[1]), int(c.a[2])}, c.a[3], at[uint32](c.a[4]))
}

func (c socketCall) sendto() (int, syscall.Errno) {
	return send(c.t, c.d.description, c.s, bytesAt(c.a[1], c.a[2]), bytesAt(c.a[4], c.a[5]), int(c.a[3]))
}

func (c socketCall) recvfrom() (int, syscall.Errno) {
	n, _, err := receive(c.t, c.d.description, c.s, bytesAt(c.a[1], c.a[2]), c.a[4], at[uint32](c.a[5]), int(c.a[3]))
	return n, err
}

func (c socketCall) sendmsg() (int, syscall.Errno) {
	m := at[syscall.Msghdr](c.a[1])
	if m.Controllen != 0 {
		return 0, c.k.refuse("sendmsg (control messages)", syscall.ENOSYS)
	}
	p := c.k.gather(uintptr(unsafe.Pointer(m.Iov)), uintptr(m.Iovlen))
	return send(c.t, c.d.description, c.s, p, bytesAt(uintptr(unsafe.Pointer(m.Name)), uintptr(m.Namelen)), int(c.a[2]))
}

func (c socketCall) recvmsg() (int, syscall.Errno) {
	m, flags := at[syscall.Msghdr](c.a[1]), int(c.a[2])
	return c.k.scatter(uintptr(unsafe.Pointer(m.Iov)), uintptr(m.Iovlen), func(p []byte) (int, syscall.Errno) {
		n, truncated, err := receive(c.t, c.d.description, c.s, p, uintptr(unsafe.Pointer(m.Name)), &m.Namelen, flags)
		if err == 0 {
			m.Controllen = 0
			m.Flags = int32(intOf(truncated)*syscall.MSG_TRUNC | flags&syscall.MSG_CMSG_CLOEXEC)
		}
		return n, err
	})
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
