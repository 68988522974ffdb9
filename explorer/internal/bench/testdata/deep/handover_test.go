package deep

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// In a handover of five rounds, each is resent until it is acknowledged. Every resend leaves a
// stale entry, and the leader's table has room for one entry fewer than there are rounds.
func TestHandover(t *testing.T) {
	const rounds = 5
	explorer.Test(t, func(w *sim.World) {
		w.Node("follower", func(context.Context) {
			conn, _ := net.ListenPacket("udp", ":7")
			for b := make([]byte, 16); ; {
				n, from, _ := conn.ReadFrom(b)
				conn.WriteTo(b[:n], from)
			}
		})
		leader := w.Node("leader", func(context.Context) {})
		w.Chaos(sim.Drops)
		leader.Do(func() {
			conn, _ := net.Dial("udp", "follower:7")
			stale := 0
			for round := range rounds {
				time.Sleep(3 * time.Second)
				for sends := 1; ; sends++ {
					fmt.Fprint(conn, round)
					conn.SetReadDeadline(time.Now().Add(200 * time.Millisecond))
					if _, err := conn.Read(make([]byte, 16)); err == nil {
						if sends == 2 {
							stale++
						}
						break
					}
				}
				sim.Mark("handover", round, stale)
			}
			sim.Always(stale < rounds, "the table has room")
		})
	})
}
