package sockets

import (
	"net"
	"os"
	"syscall"
	"testing"
	"time"
)

func udpPair(t *testing.T) (client, server *net.UDPConn) {
	server = closing(t, must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})))
	return closing(t, must(net.DialUDP("udp", nil, server.LocalAddr().(*net.UDPAddr)))), server
}

func TestDatagramsKeepTheirBounds(t *testing.T) {
	client, server := udpPair(t)
	for _, text := range []string{"too long", "", "next"} {
		must(client.Write([]byte(text)))
	}
	b := make([]byte, 4)
	n, _, flags, from, err := server.ReadMsgUDP(b, nil)
	equal(t, string(b[:must(n, err)]), "too ")
	equal(t, flags&syscall.MSG_TRUNC, syscall.MSG_TRUNC)
	equal(t, from.String(), client.LocalAddr().String())
	n, _, err = server.ReadFrom(b)
	equal(t, must(n, err), 0)
	equal(t, must(read(server)), "next")
}

func TestDatagramErrors(t *testing.T) {
	client, server := udpPair(t)
	is(t, errOf(client.Write(make([]byte, 65508))), syscall.EMSGSIZE)
	is(t, errOf(client.Write(make([]byte, 65507))), nil)
	is(t, errOf(server.Write([]byte("x"))), syscall.EDESTADDRREQ)
	is(t, errOf(net.ListenUDP("udp", server.LocalAddr().(*net.UDPAddr))), syscall.EADDRINUSE)
	server.Close()
	must(client.Write([]byte("x")))
	is(t, errOf(read(client)), syscall.ECONNREFUSED)
}

func TestConnectedSocketHearsOnlyItsPeer(t *testing.T) {
	client, server := udpPair(t)
	_, stranger := udpPair(t)
	must(stranger.WriteTo([]byte("stranger"), client.LocalAddr()))
	must(server.WriteTo([]byte("peer"), client.LocalAddr()))
	equal(t, must(read(client)), "peer")
	client.SetReadDeadline(time.Now().Add(time.Millisecond))
	is(t, errOf(read(client)), os.ErrDeadlineExceeded)
}

func TestFullReceiveBufferDrops(t *testing.T) {
	client, server := udpPair(t)
	is(t, server.SetReadBuffer(4096), nil)
	for range 100 {
		must(client.Write(make([]byte, 1000)))
	}
	awaitData(t, server)
	got := 0
	control(server, func(fd int) {
		for errOf(syscall.Read(fd, make([]byte, 1))) == nil {
			got++
		}
	})
	equal(t, got > 0 && got < 20, true)
}
