//go:build linux && (amd64 || arm64)

package kernel

import (
	"bytes"
	"syscall"
)

// This file is what never leaves a machine: pipes and Unix sockets. They are instant and lose nothing.

const (
	pipeCapacity = 64 << 10
	// pipeAtomic is PIPE_BUF: a write of up to this many bytes is never split.
	pipeAtomic = 4096
	// maxUnixDatagrams is net.unix.max_dgram_qlen.
	maxUnixDatagrams = 512
)

type pipe struct {
	waitQueue
	buffer                     byteQueue
	readerClosed, writerClosed bool
}

// A pipeEnd is one of a pipe's two files.
type pipeEnd struct {
	*pipe
	closed *bool
}

func (k *Kernel) pipe(t *Thread, fds *[2]int32, flags int) syscall.Errno {
	p := &pipe{}
	mode := flags & syscall.O_NONBLOCK
	fds[0] = int32(k.install(t.Process, describe(pipeEnd{p, &p.readerClosed}, syscall.O_RDONLY|mode), flags))
	fds[1] = int32(k.install(t.Process, describe(pipeEnd{p, &p.writerClosed}, syscall.O_WRONLY|mode), flags))
	return 0
}

func (e pipeEnd) close() {
	*e.closed = true
	e.changed()
}

func (p *pipe) stat(st *syscall.Stat_t) { st.Mode = syscall.S_IFIFO | 0o600 }
func (p *pipe) readable() bool          { return p.buffer.len() > 0 || p.writerClosed }
func (p *pipe) writable() bool          { return p.buffer.len() <= pipeCapacity-pipeAtomic || p.readerClosed }

func (p *pipe) read(_ *Thread, b []byte) (int, syscall.Errno) {
	if !p.readable() && len(b) > 0 {
		return 0, syscall.EAGAIN
	}
	n := copy(b, p.buffer.bytes())
	p.buffer.discard(n)
	p.changed()
	return n, 0
}

func (p *pipe) write(_ *Thread, b []byte) (int, syscall.Errno) {
	n := min(len(b), pipeCapacity-p.buffer.len())
	switch {
	case len(b) == 0:
		return 0, 0
	case p.readerClosed:
		return 0, syscall.EPIPE
	case n < min(len(b), pipeAtomic):
		return 0, syscall.EAGAIN
	}
	p.buffer.append(b[:n])
	p.changed()
	return n, 0
}

// A unixSocket is of type SOCK_STREAM, SOCK_SEQPACKET or SOCK_DGRAM.
type unixSocket struct {
	socketBase
	other *unixSocket
	// A stream's bytes are in stream, and other types' messages in inbox.
	stream byteQueue
	inbox  datagramQueue
	// senders have found inbox full.
	senders []*unixSocket
	// congested is the socket that this one last found full.
	congested *unixSocket

	listening                      bool
	backlog                        []*unixSocket
	maxBacklog                     int
	closed, readClosed, sendClosed bool
}

func (k *Kernel) socketPair(t *Thread, family, kind int, fds *[2]int32) syscall.Errno {
	if family != syscall.AF_UNIX {
		return syscall.EOPNOTSUPP
	}
	base := newSocketBase(t.Process.Machine, family, kind&^socketFlags)
	a, b := &unixSocket{socketBase: base}, &unixSocket{socketBase: base}
	a.join(b)
	b.join(a)
	fds[0], fds[1] = int32(k.installSocket(t, a, kind&socketFlags)), int32(k.installSocket(t, b, kind&socketFlags))
	return 0
}

func (s *unixSocket) join(other *unixSocket) { s.other, s.peer, s.connected = other, other.local, true }

func (s *unixSocket) empty() bool { return s.stream.len() == 0 && len(s.inbox.messages) == 0 }

func (s *unixSocket) full() bool {
	return !s.closed && (s.stream.len() >= defaultBuffer || s.inbox.charged >= defaultBuffer || len(s.inbox.messages) > maxUnixDatagrams)
}

func (s *unixSocket) readable() bool { return len(s.backlog) > 0 || !s.empty() || s.readClosed }
func (s *unixSocket) writable() bool {
	return s.sendClosed || s.congested == nil || !s.congested.full()
}

func (s *unixSocket) read(_ *Thread, p []byte) (int, syscall.Errno)  { return readSocket(s, p) }
func (s *unixSocket) write(t *Thread, p []byte) (int, syscall.Errno) { return s.send(t, p, nil) }

func (s *unixSocket) bind(t *Thread, a address) syscall.Errno {
	if s.bound {
		return syscall.EINVAL
	}
	if a.path == "" { // unix(7): a name in the abstract namespace is made up
		s.machine.autobound++
		a.path = "\x00" + decimal(10_000+s.machine.autobound)
	}
	err := s.machine.nameSocket(t, a.path, s)
	if err == 0 {
		s.local, s.bound = a, true
	}
	return err
}

func (s *unixSocket) listen(backlog int) syscall.Errno {
	switch {
	case s.kind == syscall.SOCK_DGRAM:
		return syscall.EOPNOTSUPP
	case !s.bound || s.connected:
		return syscall.EINVAL
	}
	s.listening, s.maxBacklog = true, int(min(uint(backlog), maxBacklog))
	return 0
}

func (s *unixSocket) accept() (socket, syscall.Errno) {
	switch {
	case !s.listening:
		return nil, syscall.EINVAL
	case len(s.backlog) == 0:
		return nil, syscall.EAGAIN
	}
	accepted := s.backlog[0]
	s.backlog = s.backlog[1:]
	s.wakeSenders()
	return accepted, 0
}

func (s *unixSocket) find(t *Thread, a address) (*unixSocket, syscall.Errno) {
	target, err := s.machine.socketNamed(t, a.path)
	switch {
	case err != 0:
		return nil, err
	case target == nil || target.closed:
		return nil, syscall.ECONNREFUSED
	case target.kind != s.kind:
		return nil, syscall.EPROTOTYPE
	}
	return target, 0
}

func (s *unixSocket) connect(t *Thread, a address) syscall.Errno {
	target, err := s.find(t, a)
	switch {
	case err != 0:
		return err
	case s.kind == syscall.SOCK_DGRAM:
		s.join(target)
		return 0
	case !target.listening:
		return syscall.ECONNREFUSED
	case s.connected:
		return syscall.EISCONN
	case len(target.backlog) > target.maxBacklog:
		return s.waitFor(target)
	}
	far := &unixSocket{socketBase: newSocketBase(s.machine, s.family, s.kind)}
	far.local = target.local
	s.join(far)
	far.join(s)
	target.backlog = append(target.backlog, far)
	target.changed()
	return 0
}

func (s *unixSocket) waitFor(target *unixSocket) syscall.Errno {
	s.congested, target.senders = target, append(target.senders, s)
	return syscall.EAGAIN
}

func (s *unixSocket) wakeSenders() {
	senders := s.senders
	s.senders = nil
	for _, sender := range senders {
		sender.changed()
	}
}

func (s *unixSocket) send(t *Thread, p []byte, to *address) (n int, err syscall.Errno) {
	target := s.other
	if to != nil && s.kind == syscall.SOCK_DGRAM {
		target, err = s.find(t, *to)
		if err != 0 {
			return 0, err
		}
	}
	switch {
	case target == nil:
		return 0, syscall.ENOTCONN
	case s.kind == syscall.SOCK_DGRAM && target.closed:
		return 0, syscall.ECONNREFUSED
	case s.sendClosed || target.readClosed:
		return 0, syscall.EPIPE
	case s.kind != syscall.SOCK_STREAM && len(p) > defaultBuffer-32:
		return 0, syscall.EMSGSIZE
	case target.full():
		return 0, s.waitFor(target)
	case s.kind == syscall.SOCK_STREAM:
		p = p[:min(len(p), defaultBuffer-target.stream.len())]
		target.stream.append(p)
	default:
		target.inbox.push(message{from: s.local, data: bytes.Clone(p)})
	}
	if target.full() {
		s.waitFor(target)
	}
	target.changed()
	return len(p), 0
}

func (s *unixSocket) receive(p []byte, peek bool) (n int, from *address, err syscall.Errno) {
	switch {
	case s.kind != syscall.SOCK_DGRAM && !s.connected:
		return 0, nil, syscall.EINVAL
	case s.empty() && s.pending != 0:
		return 0, nil, s.takeError()
	case s.empty() && s.readClosed:
		return 0, nil, 0
	case s.stream.len() > 0:
		n = copy(p, s.stream.bytes())
		if !peek {
			s.stream.discard(n)
		}
	default:
		n, from, err = s.inbox.receive(p, peek)
		if err != 0 {
			return 0, nil, err
		}
		if from.path == "" {
			from = nil
		}
	}
	if !s.full() {
		s.wakeSenders()
	}
	return n, from, 0
}

func (s *unixSocket) shutdown(read, write bool) syscall.Errno {
	s.readClosed, s.sendClosed = s.readClosed || read, s.sendClosed || write
	if far := s.other; far != nil && s.kind != syscall.SOCK_DGRAM {
		far.readClosed, far.sendClosed = far.readClosed || write, far.sendClosed || read
		far.changed()
	}
	s.changed()
	return 0
}

func (s *unixSocket) close() {
	s.closed = true
	if s.other != nil && s.kind != syscall.SOCK_DGRAM && !s.empty() {
		s.other.pending = syscall.ECONNRESET
	}
	for _, waiting := range s.backlog {
		waiting.other.pending = syscall.ECONNRESET
		waiting.close()
	}
	s.shutdown(true, true)
	s.wakeSenders()
}
