// Package speed holds work that runs both under stock Go and in the simulation.
package speed

import (
	"io"
	"net"
	"testing"
)

func TestEmpty(*testing.T) {}

func TestPingPong(*testing.T) {
	ping, pong := make(chan int), make(chan int)
	go func() {
		for v := range ping {
			pong <- v
		}
	}()
	for i := range 500_000 {
		ping <- i
		<-pong
	}
}

func TestEcho(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		conn, _ := listener.Accept()
		for b := make([]byte, 64); ; {
			n, err := conn.Read(b)
			if err != nil {
				return
			}
			conn.Write(b[:n])
		}
	}()
	conn, err := net.Dial("tcp", listener.Addr().String())
	b := make([]byte, 64)
	for i := 0; i < 30_000 && err == nil; i++ {
		if _, err = conn.Write(b); err == nil {
			_, err = io.ReadFull(conn, b)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}
