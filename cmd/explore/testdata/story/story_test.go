package story

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// save does not truncate the file, or a crash could lose the note in a second way.
func save(text []byte) {
	file, _ := os.OpenFile("/note", os.O_WRONLY|os.O_CREATE, 0o644)
	defer file.Close()
	_, _ = file.Write(text)
}

// serve acknowledges a note that it has not synced.
func serve(context.Context) {
	text, _ := os.ReadFile("/note")
	fmt.Printf("\x1b[32mINFO\x1b[0m %s recovered %d bytes\n", time.Now().Format(time.TimeOnly), len(text))
	save(text)
	_ = os.Symlink("/note", "/latest")
	syscall.Sync()
	_ = http.ListenAndServe(":80", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			text, _ = io.ReadAll(r.Body)
			save(text)
		}
		_, _ = w.Write(text)
	}))
}

func TestNote(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		w.Node("n10", func(context.Context) { fmt.Println("a bystander " + strings.Repeat("with much to say ", 30)) })
		server := w.Start("n2", sim.Func(serve))
		time.Sleep(time.Second)
		saves := 0
		w.Chaos(sim.Crashes.On(server))
		w.Repeat(4, map[string]func(){"save": func() {
			reply, err := http.Post("http://n2/", "text/plain", strings.NewReader(fmt.Sprint("milk ", sim.Int("n", 0, 99))))
			if err == nil && reply.Body.Close() == nil {
				saves++
			}
		}})
		w.Calm()
		var text []byte
		sim.Eventually("it answers", time.Minute, func(context.Context) error {
			reply, err := http.Get("http://n2/")
			if err != nil {
				return err
			}
			defer reply.Body.Close()
			text, err = io.ReadAll(reply.Body)
			return err
		})
		sim.Always(saves == 0 || len(text) > 0, "the note survives", "saves", saves)
	})
}

// TestWindow fails only if the power goes during one sync, which comes at a time that the noise decides.
func TestWindow(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		a, trace := w.Node("a", func(context.Context) {}), w.Trace()
		w.Chaos(sim.Crashes)
		w.Repeat(20, map[string]func(){"save": func() {
			_ = a.Do(func() {
				time.Sleep(rand.N(time.Second))
				file, _ := os.Create("/file")
				defer file.Close()
				_, _ = file.WriteString("text")
				sim.Log("syncing")
				_ = file.Sync()
				sim.Log("synced")
			})
		}})
		w.Calm()
		// A crash at a line of code comes at the sync's very start or end, and does not count.
		var began time.Duration
		for _, e := range trace.Events() {
			switch e.Kind {
			case "syncing":
				began = e.Time
			case "synced":
				began = 0
			case "node_crashed":
				into := e.Time - began
				sim.Always(began == 0 || into < 10*time.Microsecond || into > 740*time.Microsecond, "the sync is not cut short")
			}
		}
	})
}

type account struct{ mu sync.Mutex }

func (a *account) withdraw(amount int) {
	a.mu.Lock()
	if amount < 0 {
		return
	}
	a.mu.Unlock()
}

func (a *account) deposit() { a.mu.Lock(); defer a.mu.Unlock() }

func (a *account) audit() { a.mu.Lock(); defer a.mu.Unlock() }

func TestLeakedLock(t *testing.T) {
	var a account
	var group sync.WaitGroup
	group.Go(func() { a.withdraw(-1) })
	group.Wait()
	[]func(){a.deposit, a.audit, func() { a.withdraw(1) }}[rand.N(3)]()
}

func awaitLeader(ctx context.Context) { <-ctx.Done() }

func TestNoRecovery(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		for _, name := range []string{"c", "b", "a", "d"} {
			w.Node(name, func(ctx context.Context) {
				for range 3 {
					go awaitLeader(ctx)
				}
			})
		}
		sim.Eventually("a leader is elected", time.Second, func(context.Context) error { return errors.New("none\n::error::not ours") })
	})
}

// TestLeader fails only if the leader loses power, and the noise elects it.
func TestLeader(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		names := []string{"a", "b", "c"}
		leader, boots := names[rand.N(len(names))], 0
		for _, name := range names {
			w.Node(name, func(context.Context) {
				if name == leader {
					boots++
					go beat(names)
				}
			})
		}
		time.Sleep(time.Second)
		w.Chaos(sim.Crashes)
		w.Repeat(5, map[string]func(){"idle": func() {}})
		w.Calm()
		sim.Always(boots == 1, "the leader stays up")
	})
}

func beat(names []string) {
	for ; ; time.Sleep(300 * time.Millisecond) {
		for _, name := range names {
			if conn, err := net.Dial("udp", name+":1"); err == nil {
				_, _ = conn.Write([]byte("beat"))
				_ = conn.Close()
			}
		}
	}
}

// TestLateWrite fails if a kill cuts one write short in its last quarter. Other files get many writes before it.
func TestLateWrite(t *testing.T) {
	const page = 4096
	explorer.Test(t, func(w *sim.World) {
		a := w.Node("a", func(context.Context) {
			if info, err := os.Stat("/table"); err == nil {
				sim.Always(info.Size() != 3*page, "the table is whole")
			}
		})
		w.Chaos(sim.Kills)
		w.Repeat(20, map[string]func(){"save": func() {
			_ = a.Do(func() {
				for range 5 + rand.N(5) {
					_ = os.WriteFile("/log", []byte("saving"), 0o644)
				}
				_ = os.WriteFile("/table", make([]byte, 4*page), 0o644)
			})
		}})
		w.Calm()
	})
}

func TestLargeFile(t *testing.T) {
	file, _ := os.Create(t.TempDir() + "/large")
	for range 200 {
		_, _ = file.Write(make([]byte, 1<<20))
	}
}

// TestLongCrashes has one bug. Its other check holds only because a crash lasts as long as it says.
func TestLongCrashes(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		var last time.Time
		w.Node("a", func(context.Context) {
			sim.Always(last.IsZero() || time.Since(last) > time.Second, "the old lease has expired")
			sim.Always(last.IsZero(), "it never restarts")
			for {
				last = time.Now()
				time.Sleep(100 * time.Millisecond)
			}
		})
		w.Chaos(sim.Crashes.For(2 * time.Second))
		time.Sleep(10 * time.Second)
	})
}
