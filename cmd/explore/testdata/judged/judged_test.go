package judged

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func rest(context.Context) {}

// deposits has a client that retries a request which the server may have applied.
func deposits(t *testing.T, faults func(bank *sim.Node) []sim.Fault) {
	explorer.Test(t, func(w *sim.World) {
		balance, deposited := 0, 0
		bank := w.Node("bank", func(context.Context) {
			listener, _ := net.Listen("tcp", ":80")
			http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { balance++ }))
		})
		client := &http.Client{Timeout: time.Second}
		w.Chaos(faults(bank)...)
		w.Repeat(20, map[string]func(){"deposit": func() {
			for {
				reply, err := client.Post("http://bank/", "", nil)
				if err == nil {
					io.Copy(io.Discard, reply.Body)
					break
				}
				time.Sleep(100 * time.Millisecond)
			}
			deposited++
			sim.Always(balance == deposited, "each deposit counts once")
		}})
	})
}

func TestRetryIsAppliedTwice(t *testing.T) {
	deposits(t, func(*sim.Node) []sim.Fault {
		return []sim.Fault{sim.Partitions.AtMost(1).Every(time.Second), sim.Resets.AtMost(1).Every(time.Second)}
	})
}

func TestLinksAreSpared(t *testing.T) {
	deposits(t, func(bank *sim.Node) []sim.Fault { return []sim.Fault{sim.Partitions.On(bank)} })
}

func TestNoNodeIsNamed(t *testing.T) {
	deposits(t, func(*sim.Node) []sim.Fault { return []sim.Fault{sim.Kills.On()} })
}

func TestNoDiskIsUsed(t *testing.T) {
	deposits(t, func(*sim.Node) []sim.Fault { return []sim.Fault{sim.DiskErrors} })
}

func TestWorkloadInsideAnother(t *testing.T) {
	explorer.Test(t, func(*sim.World) {
		t.Run("inside", func(t *testing.T) { explorer.Test(t, func(*sim.World) {}) })
	})
}

func TestWorkloadAfterAnother(t *testing.T) {
	explorer.Test(t, func(*sim.World) {})
	t.Run("after", func(t *testing.T) { explorer.Test(t, func(*sim.World) {}) })
}

func TestRareBugBehindAnExpectedOne(t *testing.T) {
	explorer.Test(t, func(*sim.World) {
		n := sim.Int("n", 0, 199)
		sim.Always(n != 199, "the rare bug")
		if n < 100 {
			time.Sleep(time.Hour)
		}
	}, explorer.Expect("still running"))
}

func TestFaultsLeaveWhatWasDoneByHand(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		beats := 0
		beat := func(context.Context) {
			for range time.Tick(100 * time.Millisecond) {
				beats++
			}
		}
		paused, late := w.Node("paused", beat), w.Node("paused-while-down", beat)
		down := []*sim.Node{w.Node("crashed", rest), w.Node("killed", rest), w.Node("stopped", rest), w.Node("wiped", rest)}
		w.Chaos(sim.Pauses.On(paused).Every(40*time.Millisecond).For(time.Second), sim.Kills.On(append(down, late)...).Every(40*time.Millisecond).For(time.Second))
		time.Sleep(600 * time.Millisecond)
		paused.Pause()
		down[0].Crash()
		down[1].Kill()
		down[2].Stop()
		down[3].Wipe()
		late.Pause()
		before := beats
		time.Sleep(5 * time.Second)
		sim.Always(beats == before, "it stays paused")
		for _, n := range down {
			sim.Always(!n.Alive(), "it stays down", n.Name())
		}
	})
}

func TestInvariantThatIsShutOut(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		var gate sync.Mutex
		w.Invariant("open", func() error {
			gate.Lock()
			defer gate.Unlock()
			return nil
		})
		for i := range 100 {
			if i == 10 {
				gate.Lock()
			}
			time.Sleep(time.Second)
		}
		gate.Unlock()
	})
}
