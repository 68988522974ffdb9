package night

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

var odds = flag.Int("odds", 30, "one run in so many fails")

func TestRare(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		if text, err := os.ReadFile("testdata/input"); err != nil || string(text) != "data" {
			t.Fatal("no testdata")
		}
		time.Sleep(time.Duration(sim.Int("pause", 0, 1e9)))
		sim.Maximize("height", sim.Int("height", 0, 1000))
		sim.Always(*odds == 0 || sim.Int("n", 1, *odds) != 1, "rare")
	})
}

func TestSound(t *testing.T) {
	explorer.Test(t, func(*sim.World) { sim.Sometimes(sim.Chance("coin", 0.5), "heads") })
}

const markup = "</script><img src=x onerror=\"document.title='run'\">]]> ``` \x1b[2J $(id)"

func TestMarkup(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Node("b", func(context.Context) {
			for conn, _ := net.ListenPacket("udp", ":1"); ; {
				conn.ReadFrom(make([]byte, 1))
			}
		})
		w.Node("a", func(context.Context) {
			conn, _ := net.Dial("udp", "b:1")
			for range 50_000 {
				conn.Write([]byte("x"))
				time.Sleep(time.Millisecond)
			}
		})
		time.Sleep(time.Minute)
		fmt.Println(markup)
		sim.Unreachable(markup)
	})
}
