package sockets

import (
	"crypto/rand"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"
)

func abstractName() string { return "@conformance-" + rand.Text() }

func TestConnUnix(t *testing.T) { testConn(t, "unix", abstractName) }

func TestUnixStream(t *testing.T) {
	name := abstractName()
	is(t, errOf(net.Dial("unix", name)), syscall.ECONNREFUSED)
	l := closing(t, must(net.Listen("unix", name)))
	is(t, errOf(net.Listen("unix", name)), syscall.EADDRINUSE)
	client := closing(t, must(net.Dial("unix", name)))
	server := must(l.Accept())
	equal(t, client.RemoteAddr().String(), name)
	must(client.Write([]byte("unread")))
	must(server.Write([]byte("last words")))
	server.Close()
	equal(t, must(read(client)), "last words")
	is(t, errOf(read(client)), syscall.ECONNRESET)
	is(t, errOf(read(client)), io.EOF)
	is(t, errOf(client.Write([]byte("x"))), syscall.EPIPE)
}

func TestUnixMessages(t *testing.T) {
	client, server, err := connect("unixpacket", abstractName())
	closing(t, must(client, err))
	must(client.Write([]byte("one")))
	must(client.Write([]byte("two")))
	equal(t, must(read(closing(t, server))), "one")

	name := abstractName()
	receiver := closing(t, must(net.ListenUnixgram("unixgram", &net.UnixAddr{Name: name})))
	sender := closing(t, must(net.Dial("unixgram", name)))
	must(sender.Write([]byte("gram")))
	equal(t, must(read(receiver)), "gram")
	receiver.Close()
	is(t, errOf(sender.Write([]byte("x"))), syscall.ECONNREFUSED)
}

func TestSocketPair(t *testing.T) {
	fds := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))
	a, b := os.NewFile(uintptr(fds[0]), "a"), closing(t, os.NewFile(uintptr(fds[1]), "b"))
	go func() {
		a.Write(make([]byte, 1<<20))
		a.Close()
	}()
	equal(t, must(io.Copy(io.Discard, b)), 1<<20)
}

func TestPipe(t *testing.T) {
	r, w, err := os.Pipe()
	closing(t, must(w, err))
	equal(t, must(r.Stat()).Mode().Type(), os.ModeNamedPipe)
	is(t, errOf(r.Write([]byte("x"))), syscall.EBADF)
	w.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
	n, err := w.Write(make([]byte, 1<<24))
	is(t, err, os.ErrDeadlineExceeded)
	equal(t, n, 16*os.Getpagesize())
	must(io.ReadFull(r, make([]byte, n)))
	r.Close()
	w.SetWriteDeadline(time.Time{})
	is(t, errOf(w.Write([]byte("x"))), syscall.EPIPE)
}
