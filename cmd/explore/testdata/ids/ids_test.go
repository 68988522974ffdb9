// A test whose name starts with TestTwo has two bugs, and one that starts with TestOne has one.
package ids

import (
	"errors"
	"log"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"

	"example.com/workloads/verify"
)

func heads() bool { return rand.IntN(2) == 0 }

func open() error {
	if heads() {
		return errors.New("open failed")
	}
	return nil
}

func flush() error { return errors.New("flush failed") }

func helper(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected: %v", err)
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func TestTwoFatals(t *testing.T) {
	err := open()
	if err != nil {
		t.Fatal(err)
	}
	err = flush()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTwoWithOneFormat(t *testing.T) {
	if err := open(); err != nil {
		t.Fatalf("failed: %v", err)
	}
	if err := flush(); err != nil {
		t.Fatalf("failed: %v", err)
	}
}

func TestTwoAlike(t *testing.T) {
	helper(t, open())
	helper(t, open())
}

func TestTwoThroughALibrary(t *testing.T) {
	verify.NoError(t, open())
	verify.NoError(t, flush())
}

func TestTwoThroughMust(t *testing.T) {
	must(open())
	must(flush())
}

func TestTwoThroughAClosure(t *testing.T) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(open())
	check(flush())
}

func TestTwoZapPanics(t *testing.T) {
	logger := zap.NewNop().Sugar()
	if heads() {
		logger.Panicf("lost %d", 1)
	}
	logger.Panicf("torn %d", 2)
}

func TestTwoZapFatals(t *testing.T) {
	logger := zap.NewNop()
	if heads() {
		logger.Fatal("lost")
	}
	logger.Fatal("torn")
}

func TestTwoExits(t *testing.T) {
	if heads() {
		log.Fatal("lost")
	}
	os.Exit(1)
}

func TestTwoErrorsOnALine(t *testing.T) {
	list, i := []int{1}, rand.IntN(4)
	t.Log(list[i] / i)
}

func TestTwoRecovered(t *testing.T) {
	defer func() {
		t.Fatalf("panicked: %v", recover())
	}()
	if heads() {
		panic("lost")
	}
	panic("torn")
}

func TestTwoDeadlocks(t *testing.T) {
	requests, replies, done := make(chan int), make(chan int), make(chan int)
	go func() {
		if heads() {
			<-requests
		}
		replies <- 1
	}()
	<-done
}

func TestTwoRelocks(t *testing.T) {
	var mu sync.Mutex
	mu.Lock()
	if heads() {
		mu.Lock()
	}
	mu.Lock()
}

func TestOneLockOrder(t *testing.T) {
	var a, b sync.Mutex
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			a.Lock()
			b.Lock()
			b.Unlock()
			a.Unlock()
		})
		group.Go(func() {
			b.Lock()
			a.Lock()
			a.Unlock()
			b.Unlock()
		})
		group.Go(func() {
			a.Lock()
			a.Unlock()
		})
	}
	group.Wait()
}

func TestOneTable(t *testing.T) {
	for _, name := range []string{"round 1", "round 2", "round 3"} {
		t.Run(name, func(t *testing.T) { helper(t, open()) })
	}
}

func TestTwoRowsOfATable(t *testing.T) {
	for _, name := range []string{"add", "delete"} {
		t.Run(name, func(t *testing.T) { helper(t, open()) })
	}
}

func TestTwoCallersOfALibrary(t *testing.T) {
	var missing *zap.Logger
	if heads() {
		missing.Sync()
	}
	_ = missing.Sync()
}

func TestTwoDeadlocksBehindATicker(t *testing.T) {
	go func() {
		for range time.Tick(time.Second) {
		}
	}()
	var group sync.WaitGroup
	group.Go(func() {
		if heads() {
			<-make(chan int)
		}
		make(chan int) <- 1
	})
	group.Wait()
}

func at(list []int, i int) int { return list[i] }

func TestOneBugWithTwoCallers(t *testing.T) {
	if heads() {
		at(nil, rand.IntN(9))
	}
	at(nil, -1)
}

func TestLeaks(t *testing.T) {
	requests, replies := make(chan int), make(chan int)
	go func() {
		if heads() {
			<-requests
		}
		replies <- 1
	}()
}

func TestRaces(t *testing.T) {
	var reads, writes int
	which := heads()
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			if which {
				reads++
			} else {
				writes++
			}
		})
	}
	group.Wait()
}

func TestTwoRowsThatPanic(t *testing.T) {
	for _, name := range []string{"add", "delete"} {
		t.Run(name, func(*testing.T) { must(open()) })
	}
}

func aBystander() { select {} }

func TestTwoDeadlocksBesideABystander(t *testing.T) {
	go aBystander()
	done := make(chan bool)
	go worker(done)
	<-done
}

func worker(done chan bool) {
	if heads() {
		<-make(chan int)
	}
	make(chan int) <- 1
	close(done)
}
