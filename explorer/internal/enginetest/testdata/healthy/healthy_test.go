// Correct Go that leans on the runtime, and must neither alarm nor differ between runs.
package healthy

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"hash/maphash"
	"io"
	"iter"
	"maps"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
	"unique"
	_ "unsafe"
	"weak"

	"golang.org/x/sys/unix"

	"github.com/seedsweep/seedsweep/sim"
)

var (
	garbage    []byte
	echo       = make(chan int)
	bootTime   = time.Now()
	bootTimer  = time.NewTimer(time.Minute)
	beforeMain bool
)

func init() {
	go func() {
		for v := range echo {
			echo <- v
		}
	}()
}

func TestMain(m *testing.M) {
	beforeMain = true
	code := m.Run()
	if flag.Lookup("test.run").Value.String() == "" {
		panic("one test has run, but -test.run says that all have")
	}
	os.Exit(code)
}

func churn() {
	for range 40 {
		garbage = make([]byte, 20_000)
	}
}

// set leaks on
func TestInitIsSimulated(t *testing.T) {
	echo <- 1
	<-echo
	<-bootTimer.C
	if !beforeMain || time.Since(bootTime).Round(time.Second) != time.Minute || bootTime.Year() != 2025 {
		t.Error(beforeMain, bootTime, time.Since(bootTime))
	}
}

func TestSynctest(t *testing.T) {
	outside := time.Now()
	synctest.Test(t, func(t *testing.T) {
		start, done := time.Now(), false
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		go func() { done = true }()
		synctest.Wait()
		if <-ctx.Done(); !done || time.Since(start) != time.Hour {
			t.Error(done, time.Since(start))
		}
	})
	if time.Sleep(time.Second); time.Since(outside) > 2*time.Second {
		t.Error("the bubble's clock leaked out")
	}
}

// set leaks on
func TestPullThatBlocks(t *testing.T) {
	var wg sync.WaitGroup
	var mu sync.Mutex
	for range 3 {
		wg.Go(func() {
			next, stop := iter.Pull(func(yield func(int) bool) {
				for i := 0; yield(i); i++ {
					mu.Lock()
					time.Sleep(time.Second)
					mu.Unlock()
				}
			})
			defer stop()
			for want := range 4 {
				if got, _ := next(); got != want {
					t.Error(got, want)
				}
			}
		})
	}
	wg.Wait()
}

// set leaks on
func TestSignals(t *testing.T) {
	ctx, stop := signal.NotifyContext(t.Context(), syscall.SIGUSR1)
	defer stop()
	self, _ := os.FindProcess(os.Getpid())
	if err := self.Signal(syscall.SIGUSR1); err != nil {
		t.Fatal(err)
	}
	<-ctx.Done()
}

// set seeds 10
func TestCollectorAndThreads(t *testing.T) {
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			runtime.LockOSThread()
			churn()
			runtime.GC()
			time.Sleep(time.Millisecond)
			debug.FreeOSMemory()
			runtime.ReadMemStats(new(runtime.MemStats))
		})
	}
	wg.Wait()
}

func TestStackShowsOnlyTheProgram(t *testing.T) {
	churn()
	done := make(chan string)
	go func() {
		b := make([]byte, 1<<16)
		done <- string(b[:runtime.Stack(b, true)])
	}()
	stacks := <-done
	if strings.Count(stacks, "\ngoroutine ") != 3 || strings.Contains(stacks, "seedsweep/engine") {
		t.Error(stacks)
	}
	id, _, _ := strings.Cut(stacks, "[")
	sim.Log("id", id)
}

func TestProfilingIsRefused(t *testing.T) {
	if pprof.StartCPUProfile(io.Discard) == nil || trace.Start(io.Discard) == nil {
		t.Error("want errors")
	}
	var b bytes.Buffer
	if pprof.Lookup("goroutine").WriteTo(&b, 1); b.Len() == 0 {
		t.Error("no goroutine profile")
	}
}

func TestNoProcessStarts(t *testing.T) {
	_, err := syscall.ForkExec("/bin/true", nil, nil)
	if err != syscall.ENOENT || exec.Command("/bin/true").Run() == nil {
		t.Error(err)
	}
}

func TestParallelTestsOverlap(t *testing.T) {
	running, most := 0, 0
	for i := range 6 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			running++
			most = max(most, running)
			time.Sleep(time.Second)
			running--
		})
	}
	t.Cleanup(func() {
		if most != 4 {
			t.Error(most)
		}
	})
}

//go:linkname nanotime runtime.nanotime
func nanotime() int64

func TestMachineIsTheSameEverywhere(t *testing.T) {
	host, _ := os.Hostname()
	dir, _ := syscall.Getwd()
	zone, _ := time.Now().Zone()
	got := fmt.Sprintln(host, dir, zone, os.Getpid(), unix.Getpid(), unix.Getuid(), os.Getenv("HOME"), runtime.NumCPU(), runtime.GOMAXPROCS(0))
	if want := "workload /src UTC 4194305 4194305 1000 /home/sim 4 4\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var now syscall.Timeval
	syscall.Gettimeofday(&now)
	sim.Log("clocks", nanotime(), now)
}

func TestUnknownCallsAreRefused(t *testing.T) {
	if err := unix.Unshare(0); err != unix.ENOSYS {
		t.Error(err)
	}
}

// set seeds 5
func TestPointerKeysHaveASteadyOrder(t *testing.T) {
	type pair struct {
		n int
		p *int
	}
	pointers, boxed, channels := map[*int]int{}, map[any]int{}, map[chan int]int{}
	var shared sync.Map
	for i := range 2000 {
		garbage = make([]byte, 3000)
		p := new(int)
		pointers[p], boxed[pair{1, p}], boxed[[2]*int{p}], channels[make(chan int)] = i, i, i, i
		shared.Store(p, i)
		if i%3 != 0 {
			delete(pointers, p)
			delete(boxed, pair{1, p})
			delete(boxed, [2]*int{p})
			shared.Delete(p)
		}
	}
	for p, i := range pointers {
		if v, _ := shared.Load(p); v != i || boxed[pair{1, p}] != i {
			t.Fatal("a key was lost")
		}
	}
	var order []any
	shared.Range(func(_, v any) bool { order = append(order, v); return true })
	sim.Log("orders", slices.Collect(maps.Values(pointers)), slices.Collect(maps.Values(boxed)), slices.Collect(maps.Values(channels)), order)
	sim.Log("hashes", maphash.Comparable(maphash.MakeSeed(), new([64]int)), maphash.String(maphash.MakeSeed(), "text"))
}

// set seeds 1
// set memory 100_000_000
func TestDeadKeysAreFreed(t *testing.T) {
	m := map[*[1 << 16]byte]bool{}
	for range 4000 {
		p := new([1 << 16]byte)
		m[p] = true
		delete(m, p)
	}
}

// set seeds 1
// set memory 100_000_000
func TestAPoolThatOnlyGrowsIsFreed(t *testing.T) {
	var pool sync.Pool
	for range 4000 {
		pool.Put(new([1 << 16]byte))
	}
}

// set seeds 10
func TestObjectsDieOnlyWhenAsked(t *testing.T) {
	type object struct{ name [32]byte }
	var pool sync.Pool
	died := make(chan string, 10)
	kept := new(object)
	weakKept, weakLost := weak.Make(kept), weak.Make(new(object))
	runtime.SetFinalizer(&object{name: [32]byte{'f'}}, func(o *object) { died <- string(o.name[:1]) })
	runtime.AddCleanup(new(object), func(name string) { died <- name }, "c")
	runtime.AddCleanup(new(object), func(name string) { died <- name }, "stopped").Stop()
	runtime.AddCleanup(kept, func(name string) { died <- name }, "kept")
	handle := unique.Make("text")
	pool.Put(new(object))
	churn()
	time.Sleep(time.Second)
	if len(died) != 0 || weakLost.Value() == nil || pool.Get() == nil {
		t.Fatal("the collector showed")
	}
	runtime.GC()
	time.Sleep(time.Second)
	if len(died) != 2 || <-died+<-died != "fc" || weakLost.Value() != nil || weakKept.Value() != kept || handle != unique.Make("text") {
		t.Error("runtime.GC should free just what is unreachable")
	}
}

// set seeds 5
func TestTinyObjectsDie(t *testing.T) {
	kept, lost := new(int32), weak.Make(new(int32))
	weakKept := weak.Make(kept)
	if runtime.GC(); lost.Value() != nil || weakKept.Value() != kept {
		t.Error("runtime.GC should free just what is unreachable")
	}
}

func TestHelperTriedOnItsOwnT(t *testing.T) {
	mock := new(testing.T)
	if mock.Fail(); !mock.Failed() {
		t.Error("not failed")
	}
}

func TestHostDescriptorsAreHidden(t *testing.T) {
	// The worker's own descriptors start at 3. Package os asks the runtime for their flags.
	if _, err := os.NewFile(3, "region").Stat(); err == nil {
		t.Error("descriptor 3 is open")
	}
	conn, _ := net.ListenUDP("udp", nil)
	if _, err := conn.File(); err != nil {
		t.Error(err)
	}
}

func TestSkippedSubtest(t *testing.T) {
	t.Run("sub", func(t *testing.T) { t.Skip() })
	t.Run("passes", func(*testing.T) {})
}

func TestTimeZones(t *testing.T) {
	if _, err := time.LoadLocation("Europe/Lisbon"); err != nil {
		t.Error(err)
	}
}
