package bugs

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"
)

func TestTwoBugs(t *testing.T) {
	n := rand.IntN(100)
	fmt.Println("drew", n)
	if n < 10 {
		t.Fatalf("%d is too small", n)
	}
	if n >= 90 {
		t.Fatalf("%d is too large", n)
	}
}

func TestTwoBugsFixed(t *testing.T) {}

func transfer(from, to *sync.Mutex) {
	from.Lock()
	defer from.Unlock()
	to.Lock()
	defer to.Unlock()
}

func TestLockOrder(t *testing.T) {
	var a, b sync.Mutex
	var wg sync.WaitGroup
	wg.Go(func() { transfer(&a, &b) })
	wg.Go(func() { transfer(&b, &a) })
	wg.Wait()
}

func TestPanic(t *testing.T) {
	var m map[int]int
	m[0]++
}

func TestExit(t *testing.T) { log.Fatal("the disk is on fire") }

func TestLeak(t *testing.T) {
	go func() { <-make(chan int) }()
}

func TestImpatient(t *testing.T) {
	done := make(chan bool, 1)
	go func() {
		var mu sync.Mutex
		for range 20 {
			mu.Lock()
			mu.Unlock()
		}
		done <- true
	}()
	select {
	case <-done:
	case <-time.After(20 * time.Millisecond):
		t.Fatal("too slow")
	}
}

func TestEnv(t *testing.T) {
	t.Run("a (b)", func(t *testing.T) {
		if mode := os.Getenv("MODE"); mode != "" {
			t.Fatalf("mode %s \x1b[2J", mode)
		}
	})
	t.Run("broken", func(t *testing.T) { t.Fatal("always") })
}
