// What nodes share because they are in one process.
package sharing

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"testing"
	"testing/fstest"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func idle(context.Context) {}

func TestGoroutinesThatStartInTheRuntime(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		sim.Always(w.Node("a", idle).Do(runtime.GC) == nil, "Do returns")
		go runtime.GC()
		time.AfterFunc(time.Second, runtime.Gosched)
		time.Sleep(time.Minute)
	})
}

func TestCleanupRunsOnItsOwnNode(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		hosts := make(chan string, 2)
		drop := func() {
			runtime.AddCleanup(new([64]byte), func(int) {
				host, _ := os.Hostname()
				hosts <- host
			}, 0)
		}
		a, b := w.Node("a", idle), w.Node("b", idle)
		a.Do(drop)
		b.Do(drop)
		b.Restart()
		b.Do(runtime.GC)
		time.Sleep(time.Second)
		sim.Always(len(hosts) == 1 && <-hosts == "a", "only the live node's cleanup runs, and there")
	})
}

func TestRegisteredProtocols(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		transport := &http.Transport{}
		files := http.NewFileTransportFS(fstest.MapFS{"x": {}})
		get := func(url string) func() {
			return func() {
				_, err := (&http.Client{Transport: transport}).Get(url)
				sim.Always(err == nil, "the protocol is known", err)
			}
		}
		transport.RegisterProtocol("file", files)
		transport.RegisterProtocol("https", files)
		get("file:///x")()
		n := w.Node("a", idle)
		n.Do(get("file:///x"))
		n.Do(get("https://nowhere/x"))
		transport.RegisterProtocol("later", files)
		n.Do(get("later:///x"))
	})
}

// set seeds 5
func TestEveryNodeSpeaksHTTP2(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.EnableHTTP2 = true
		server.Listener = listen(t)
		server.StartTLS()
		transport := &http.Transport{}
		transport.CloseIdleConnections() // which sets HTTP/2 up
		transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: true, NextProtos: transport.TLSClientConfig.NextProtos}
		for _, name := range []string{"a", "b"} {
			w.Node(name, idle).Do(func() {
				response, err := (&http.Client{Transport: transport}).Get("https://workload:8443")
				sim.Always(err == nil && response.ProtoMajor == 2, "the request uses HTTP/2", err)
			})
		}
	})
}

func listen(t *testing.T) net.Listener {
	l, err := net.Listen("tcp", ":8443")
	if err != nil {
		t.Fatal(err)
	}
	return l
}
