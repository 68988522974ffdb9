package sockets

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/nettest"
	"golang.org/x/sys/unix"
)

func testConn(t *testing.T, network string, address func() string) {
	nettest.TestConn(t, func() (a, b net.Conn, stop func(), err error) {
		a, b, err = connect(network, address())
		return a, b, func() { a.Close(); b.Close() }, err
	})
}

func TestConnTCP(t *testing.T) { testConn(t, "tcp", func() string { return "127.0.0.1:0" }) }

func TestIPv6(t *testing.T) {
	needIPv6(t)
	l := closing(t, must(net.Listen("tcp", "[::1]:0")))
	client := closing(t, must(net.Dial("tcp", l.Addr().String())))
	server := closing(t, must(l.Accept()))
	equal(t, server.RemoteAddr().String(), client.LocalAddr().String())
	equal(t, client.LocalAddr().(*net.TCPAddr).IP.String(), "::1")
}

func TestRefused(t *testing.T) {
	fd := rawSocket(t, syscall.AF_INET, syscall.SOCK_STREAM)
	is(t, syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}), nil)
	taken := must(syscall.Getsockname(fd)).(*syscall.SockaddrInet4)
	is(t, errOf(net.DialTCP("tcp", nil, &net.TCPAddr{IP: taken.Addr[:], Port: taken.Port})), syscall.ECONNREFUSED)
	is(t, syscall.Connect(rawSocket(t, syscall.AF_INET, syscall.SOCK_STREAM), taken), syscall.ECONNREFUSED)
}

func TestAddressInUse(t *testing.T) {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	address := l.Addr().String()
	is(t, errOf(net.Listen("tcp", address)), syscall.EADDRINUSE)
	closing(t, must(net.Dial("tcp", address)))
	closing(t, must(l.Accept()))
	l.Close()
	closing(t, must(net.Listen("tcp", address))) // a connection does not keep the port from a new listener
}

func TestCallsOutOfOrder(t *testing.T) {
	fd := rawSocket(t, syscall.AF_INET, syscall.SOCK_STREAM)
	is(t, errOf(syscall.Read(fd, make([]byte, 1))), syscall.ENOTCONN)
	is(t, errOf(syscall.Write(fd, []byte("x"))), syscall.EPIPE)
	is(t, errOf(syscall.Getpeername(fd)), syscall.ENOTCONN)
	is(t, syscall.Shutdown(fd, syscall.SHUT_WR), syscall.ENOTCONN)
	_, _, err := syscall.Accept(fd)
	is(t, err, syscall.EINVAL)

	listener, address := rawListener(t, 1)
	is(t, syscall.Bind(listener, address), syscall.EINVAL)
	is(t, syscall.Connect(listener, address), syscall.EISCONN)
	client := rawSocket(t, syscall.AF_INET, syscall.SOCK_STREAM)
	is(t, syscall.Connect(client, address), nil)
	is(t, syscall.Connect(client, address), syscall.EISCONN)
	is(t, syscall.Listen(client, 1), syscall.EINVAL)
	is(t, syscall.Listen(rawSocket(t, syscall.AF_INET, syscall.SOCK_DGRAM), 1), syscall.EOPNOTSUPP)
	is(t, syscall.Listen(0, 1), syscall.ENOTSOCK)
	is(t, syscall.Listen(100_000, 1), syscall.EBADF)
}

func TestBacklog(t *testing.T) {
	listener, address := rawListener(t, 1)
	for range 2 { // Linux takes one more than it was asked to
		is(t, syscall.Connect(rawSocket(t, syscall.AF_INET, syscall.SOCK_STREAM), address), nil)
	}
	late := rawSocket(t, syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_NONBLOCK)
	is(t, syscall.Connect(late, address), syscall.EINPROGRESS)
	is(t, syscall.Connect(late, address), syscall.EALREADY)
	accepted, _, err := syscall.Accept(listener)
	syscall.Close(must(accepted, err))
	eventually(t, "the retry", func() bool { return errOf(syscall.Getpeername(late)) == nil })
	is(t, syscall.Connect(late, address), nil)
}

func TestBlockingCalls(t *testing.T) {
	listener, address := rawListener(t, 1)
	sent := bytes.Repeat([]byte("0123456789"), 1<<20)
	client := rawSocket(t, syscall.AF_INET, syscall.SOCK_STREAM)
	done := make(chan struct{})
	go func() {
		defer close(done)
		is(t, syscall.Connect(client, address), nil)
		equal(t, must(syscall.Write(client, sent)), len(sent))
		is(t, syscall.Shutdown(client, syscall.SHUT_WR), nil)
	}()
	accepted, _, err := syscall.Accept(listener)
	got := must(io.ReadAll(closing(t, os.NewFile(uintptr(must(accepted, err)), "accepted"))))
	<-done
	equal(t, bytes.Equal(got, sent), true)
}

func TestHalfClose(t *testing.T) {
	client, server := tcpPair(t)
	must((&net.Buffers{[]byte("ques"), []byte("tion")}).WriteTo(client))
	is(t, client.CloseWrite(), nil)
	equal(t, string(must(io.ReadAll(server))), "question")
	is(t, errOf(client.Write([]byte("x"))), syscall.EPIPE)
	must(server.Write([]byte("answer")))
	server.Close()
	equal(t, string(must(io.ReadAll(client))), "answer")
}

func TestCloseRead(t *testing.T) {
	client, _ := tcpPair(t)
	is(t, client.CloseRead(), nil)
	is(t, errOf(read(client)), io.EOF)
}

func TestCloseWithUnreadDataResets(t *testing.T) {
	client, server := tcpPair(t)
	must(server.Write([]byte("early")))
	must(client.Write([]byte("unread")))
	awaitData(t, server)
	awaitData(t, client)
	server.Close()
	equal(t, must(read(client)), "early")
	is(t, errOf(read(client)), syscall.ECONNRESET)
	is(t, errOf(read(client)), io.EOF)
	is(t, errOf(client.Write([]byte("x"))), syscall.EPIPE)
}

func TestLingerZeroResets(t *testing.T) {
	client, server := tcpPair(t)
	is(t, server.SetLinger(0), nil)
	server.Close()
	is(t, errOf(read(client)), syscall.ECONNRESET)
}

func TestWriteAfterPeerClosed(t *testing.T) {
	client, server := tcpPair(t)
	server.Close()
	is(t, errOf(read(client)), io.EOF)
	is(t, errOf(client.Write([]byte("the first write cannot know"))), nil)
	var err error
	eventually(t, "the reset", func() bool { err = errOf(client.Write([]byte("x"))); return err != nil })
	is(t, err, syscall.EPIPE)
}

func TestClosedListenerResetsItsBacklog(t *testing.T) {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	client := closing(t, must(net.Dial("tcp", l.Addr().String())))
	l.Close()
	is(t, errOf(read(client)), syscall.ECONNRESET)
}

func TestBackPressure(t *testing.T) {
	client, server := tcpPair(t)
	is(t, client.SetWriteBuffer(16<<10), nil)
	client.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
	n, err := client.Write(make([]byte, 64<<20))
	is(t, err, os.ErrDeadlineExceeded)
	client.Close()
	equal(t, must(io.Copy(io.Discard, server)), int64(n)) // a closed socket goes on sending
	equal(t, n > 0 && n < 8<<20, true)
}

func TestOptions(t *testing.T) {
	fd := rawSocket(t, syscall.AF_INET, syscall.SOCK_STREAM)
	get := func(level, name int) int { return must(unix.GetsockoptInt(fd, level, name)) }
	equal(t, get(unix.SOL_SOCKET, unix.SO_TYPE), unix.SOCK_STREAM)
	equal(t, get(unix.SOL_SOCKET, unix.SO_KEEPALIVE)+get(unix.SOL_SOCKET, unix.SO_ERROR)+get(unix.IPPROTO_TCP, unix.TCP_NODELAY)+get(unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT), 0)
	is(t, unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, 10_000), nil)
	equal(t, get(unix.SOL_SOCKET, unix.SO_RCVBUF), 20_000)
	is(t, unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_KEEPIDLE, 0), unix.EINVAL)
	is(t, unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_KEEPCNT, 128), unix.EINVAL)
	is(t, unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, -1), unix.EINVAL)
	is(t, unix.SetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1, Linger: 5}), nil)
	equal(t, *must(unix.GetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER)), unix.Linger{Onoff: 1, Linger: 5})
}

func TestDuplicateOutlivesTheOriginal(t *testing.T) {
	client, server := tcpPair(t)
	file := must(client.File())
	twin := closing(t, must(net.FileConn(file)))
	file.Close()
	client.Close()
	must(twin.Write([]byte("still open")))
	equal(t, must(read(server)), "still open")
}

func TestCopyBetweenConnections(t *testing.T) {
	source, in := tcpPair(t)
	out, sink := tcpPair(t)
	must(source.Write([]byte("spliced")))
	source.Close()
	equal(t, must(io.Copy(out, in)), 7)
	equal(t, must(read(sink)), "spliced")
}

func TestHTTP2OverTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, r.Proto) }))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	response := must(server.Client().Get(server.URL))
	defer response.Body.Close()
	equal(t, string(must(io.ReadAll(response.Body))), "HTTP/2.0")
}
