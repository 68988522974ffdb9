// Which of a node's panics and exits fail a run.
package stops

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"text/template"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func idle(context.Context) {}

// onDiskError has a node write for a while, and react if its disk fails.
func onDiskError(t *testing.T, react func(error)) {
	explorer.Test(t, func(w *sim.World) {
		n := w.Node("a", idle)
		w.Chaos(sim.DiskErrors.Every(50 * time.Millisecond))
		for range 30 {
			n.Do(func() {
				if err := os.WriteFile("/f", []byte("x"), 0o666); err != nil {
					react(err)
				}
			})
			time.Sleep(50 * time.Millisecond)
		}
	})
}

func writeToNilMap(error) {
	var counts map[string]int
	counts["errors"]++
}

// sometimes panic nil map
func TestNilMap(t *testing.T) { onDiskError(t, writeToNilMap) }

// sometimes panic interface conversion
func TestTypeAssertion(t *testing.T) { onDiskError(t, func(err error) { _ = err.(*os.LinkError) }) }

// sometimes panic close of nil channel
func TestNilChannel(t *testing.T) { onDiskError(t, func(error) { close(chan int(nil)) }) }

// sometimes exit status 1
func TestMistakeReturnedAsText(t *testing.T) {
	guarded := func(cause error) (err error) {
		defer func() { err = fmt.Errorf("%v", recover()) }()
		writeToNilMap(cause)
		return nil
	}
	onDiskError(t, func(err error) { log.Fatal(guarded(err)) })
}

// sometimes panic while saving
func TestMistakeRaisedAgainAsText(t *testing.T) {
	onDiskError(t, func(err error) {
		defer func() { panic(fmt.Sprint("while saving: ", recover())) }()
		writeToNilMap(err)
	})
}

// sometimes panic while saving
func TestMistakeRaisedLaterInsideAnError(t *testing.T) {
	onDiskError(t, func(err error) {
		func() {
			defer func() { err = recover().(error) }()
			writeToNilMap(err)
		}()
		panic(fmt.Errorf("while saving: %w", err))
	})
}

// sometimes exit status 1
func TestMistakeTurnedIntoAnExit(t *testing.T) {
	onDiskError(t, func(err error) {
		defer func() { log.Fatal(recover()) }()
		writeToNilMap(err)
	})
}

// sometimes panic negative WaitGroup counter
func TestMisuseOfSync(t *testing.T) { onDiskError(t, func(error) { new(sync.WaitGroup).Done() }) }

// sometimes panic zero Value
func TestMisuseOfReflect(t *testing.T) { onDiskError(t, func(error) { reflect.ValueOf(nil).Int() }) }

// sometimes panic negative Repeat count
func TestMisuseOfStrings(t *testing.T) {
	count := -1
	onDiskError(t, func(error) { _ = strings.Repeat("x", count) })
}

func stopsOnPurpose(t *testing.T, stop func(error)) {
	stopped := false
	onDiskError(t, func(err error) {
		stopped = true
		stop(err)
	})
	sim.Sometimes(stopped, "the node stops")
}

func TestPanicOnPurpose(t *testing.T) { stopsOnPurpose(t, func(err error) { panic(err) }) }
func TestLogPanic(t *testing.T)       { stopsOnPurpose(t, func(err error) { log.Panic(err) }) }
func TestLogFatal(t *testing.T)       { stopsOnPurpose(t, func(err error) { log.Fatal(err) }) }
func TestMust(t *testing.T)           { stopsOnPurpose(t, func(err error) { template.Must(nil, err) }) }

func TestPanicThatReadsLikeAMistake(t *testing.T) {
	stopsOnPurpose(t, func(error) { panic("runtime error: the disk failed") })
}

func TestPanicThatTheLibraryPassesOn(t *testing.T) {
	stopsOnPurpose(t, func(err error) {
		var group sync.WaitGroup
		group.Go(sync.OnceFunc(func() { panic(err) }))
		group.Wait()
	})
}

func stopInCleanup(t *testing.T, atShutdown func()) {
	explorer.Test(t, func(w *sim.World) {
		n := w.Node("a", func(ctx context.Context) {
			<-ctx.Done()
			atShutdown()
		})
		t.Cleanup(func() { n.Stop() })
	})
}

// want panic at shutdown
func TestPanicInCleanup(t *testing.T) { stopInCleanup(t, func() { panic("at shutdown") }) }

// want exit status 3
func TestExitInCleanup(t *testing.T) { stopInCleanup(t, func() { os.Exit(3) }) }

func TestCleanExitInCleanup(t *testing.T) { stopInCleanup(t, func() { os.Exit(0) }) }

// want panic nobody joined
func TestTaskPanicsInCleanup(t *testing.T) {
	stopInCleanup(t, func() {
		sim.Go("flush", func() { panic("late") })
		time.Sleep(time.Second)
	})
}

// set leaks on
// want panic nobody joined
func TestTaskPanicsWhileDraining(t *testing.T) {
	explorer.Test(t, func(*sim.World) {
		sim.Go("flush", func() {
			time.Sleep(time.Second)
			panic("late")
		})
	})
}

// want invariant late: broken
func TestInvariantAddedInCleanup(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Invariant("early", func() error { return nil })
		t.Cleanup(func() { w.Invariant("late", func() error { return errors.New("broken") }) })
	})
}

func TestStopJustAfterABoot(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		n := w.Node("a", func(ctx context.Context) { <-ctx.Done() })
		go n.Restart()
		time.Sleep(0)
		start := time.Now()
		n.Stop()
		sim.Always(time.Since(start) < time.Second, "the node hears that it should stop")
	})
}
