package stream

import (
	"errors"
	"io"
	"net"
	"sync/atomic"
	"syscall"

	"github.com/seedsweep/seedsweep/sim"
)

// A flow is one direction of one connection. Both ends see it, so the reader knows what the writer did.
type flow struct {
	// id makes the flow's bytes differ from every other's.
	id uint32
	// size is how much there is to send, and piece how much goes into each Write.
	size, piece int
	// offered counts the bytes given to Write, and written those for which it has returned.
	offered, written atomic.Int64
	// closed is set just before the writer closes.
	closed atomic.Bool
	// writer is nil until the writer has learnt which flow is its own.
	writer atomic.Pointer[process]
}

// at returns the byte at an offset. The stream is a count in 32-bit words, so it never repeats itself.
func (f *flow) at(offset int) byte {
	return byte((f.id<<20 + uint32(offset>>2)) >> (offset & 3 * 8))
}

func (f *flow) send(conn *net.TCPConn) error {
	buf := make([]byte, f.piece)
	for offset := 0; offset < f.size; offset += f.piece {
		piece := buf[:min(f.piece, f.size-offset)]
		for i := range piece {
			piece[i] = f.at(offset + i)
		}
		f.offered.Add(int64(len(piece)))
		n, err := conn.Write(piece)
		if f.written.Add(int64(n)); err != nil {
			return err
		}
	}
	f.closed.Store(true)
	return conn.CloseWrite()
}

// receive checks each byte until the stream ends, and returns how many there were and what ended it.
func (f *flow) receive(conn *net.TCPConn) (read int, err error) {
	buf := make([]byte, min(f.size, 32<<10))
	for err == nil {
		var n int
		n, err = conn.Read(buf)
		for i, b := range buf[:n] {
			if b != f.at(read+i) {
				sim.Always(false, "a stream has no hole", "flow", f.id, "offset", read+i)
			}
		}
		read += n
		sim.Always(int64(read) <= f.offered.Load(), "only what was written is read", "flow", f.id, "read", read)
	}
	return read, err
}

// checkEnd judges an end of file that came after read bytes.
func (f *flow) checkEnd(read int) {
	written, writer := f.written.Load(), f.writer.Load()
	sim.Always(int64(read) >= written, "an end of file follows all that was written", "flow", f.id, "read", read, "written", written)
	sim.Always(f.closed.Load() || writer == nil || writer.dead(), "an end of file means that the peer closed or died", "flow", f.id)
	sim.Sometimes(read < f.size, "a peer's death ended a stream early")
}

// exchange sends out and receives in at the same time, and tells whether both were complete.
func (p *process) exchange(conn *net.TCPConn, out, in *flow) bool {
	out.writer.Store(p)
	sent := make(chan error, 1)
	go func() { sent <- out.send(conn) }()
	read, readErr := in.receive(conn)
	sendErr := <-sent
	// Linux reports a connection's failure once. If a write took the report, a read gets an end of file.
	if readErr == io.EOF && !errors.Is(sendErr, syscall.ECONNRESET) && !errors.Is(sendErr, syscall.ETIMEDOUT) {
		in.checkEnd(read)
	}
	sim.Sometimes(readErr != io.EOF && 0 < read && read < in.size, "a connection failed in the middle of a stream")
	return sendErr == nil && read == in.size
}
