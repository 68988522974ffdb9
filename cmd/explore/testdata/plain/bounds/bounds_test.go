package bounds

import (
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

var sink [][]byte

func TestHang(t *testing.T) {
	for {
	}
}

func TestLivelock(t *testing.T) {
	for {
		runtime.Gosched()
	}
}

func TestTimeout(t *testing.T) {
	for {
		time.Sleep(time.Second)
	}
}

func recurse(n int) int { return recurse(n+1) + 1 }

func TestOverflow(t *testing.T) {
	debug.SetMaxStack(1 << 20)
	recurse(0)
}

func TestMemory(t *testing.T) {
	for {
		sink = append(sink, make([]byte, 1<<20))
		time.Sleep(time.Millisecond)
	}
}

func TestStuckBehindATicker(t *testing.T) {
	go func() {
		for range time.Tick(time.Millisecond) {
		}
	}()
	select {}
}

func TestSometimesSpins(t *testing.T) {
	for spins := rand.IntN(20) == 0; spins; {
	}
}
