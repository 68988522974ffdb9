// Package scale holds work whose number of steps is proportional to a size.
package scale

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

var times = flag.Int("times", 1, "how many times the usual size")

func TestNodes(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		n := 5 * *times
		for i := range n {
			w.Node(fmt.Sprint("n", i), func(context.Context) {
				time.Sleep(time.Second)
				conn, _ := net.ListenPacket("udp", ":1")
				next, _ := net.ResolveUDPAddr("udp", fmt.Sprint("n", (i+1)%n, ":1"))
				go func() {
					for b := make([]byte, 8); ; {
						conn.ReadFrom(b)
					}
				}()
				for ; ; time.Sleep(10 * time.Millisecond) {
					conn.WriteTo([]byte("x"), next)
				}
			})
		}
		time.Sleep(20 * time.Second)
	})
}

func together(n int, f func(int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { f(i) })
	}
	group.Wait()
}

func TestGoroutines(*testing.T) {
	var mu sync.Mutex
	together(1000**times, func(int) {
		for range 20 {
			mu.Lock()
			time.Now()
			mu.Unlock()
		}
	})
}

func TestConnections(t *testing.T) {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	n := 300 * *times
	go together(n, func(int) {
		conn, _ := listener.Accept()
		for b := make([]byte, 1); ; conn.Write(b) {
			conn.Read(b)
		}
	})
	together(n, func(int) {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		for range 20 {
			conn.Write([]byte("x"))
			conn.Read(make([]byte, 1))
		}
	})
}

func TestTimers(*testing.T) {
	var group sync.WaitGroup
	for i := range 5000 * *times {
		group.Add(1)
		time.AfterFunc(time.Duration(i*7919%10_000)*time.Millisecond, group.Done)
	}
	group.Wait()
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	for i := range 1000 * *times {
		f, _ := os.Create(fmt.Sprint(dir, "/", i))
		f.WriteString("x")
		f.Sync()
		f.Close()
	}
}

func TestLength(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Node("a", func(context.Context) {})
		w.Node("b", func(context.Context) {})
		w.Chaos()
		for range 30_000 * *times {
			time.Sleep(5 * time.Millisecond)
			sim.Int("n", 0, 9)
		}
	})
}
