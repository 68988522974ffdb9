package sched

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
)

// A rig plays the runtime and the world. Its tasks have no goroutines: a test acts for whichever has the turn.
type rig struct {
	rt.Runtime
	*Scheduler
	t       *testing.T
	counter rt.Counter
	source  draw.Source
	events  trace.Recorder
	// line is where every task is.
	line     int
	switches []model.Exception
}

// An ending is panicked with where a real run would end.
type ending model.Kind

func newRig(t *testing.T, seed uint64, plan Plan) *rig {
	r := &rig{Scheduler: new(Scheduler), t: t}
	r.source.Follow(model.Recipe{{Seed: seed}})
	r.events.Start(&r.Timeline, &r.source, nil)
	r.Init(r, &r.counter, r, &r.source, &r.events)
	r.Lead(r)
	r.Adopt(Origin{Name: "main", Process: r.process()})
	if plan.Settings == (model.Settings{}) {
		plan.Settings = model.DefaultSettings()
	}
	if plan.Explain != nil {
		plan.Explain = r
	}
	r.Begin(plan)
	return r
}

func (*rig) Observe(*rt.G, unsafe.Pointer)              {}
func (*rig) DetectsRaces() bool                         { return false }
func (*rig) Abandon(*rt.G)                              {}
func (*rig) NewTask(*Process, bool) *Task               { return new(Task) }
func (*rig) Killed(*Task)                               {}
func (*rig) Exited(*Task)                               {}
func (*rig) Interrupt(*Task) bool                       { return false }
func (*rig) Settled() bool                              { return false }
func (*rig) NeverSettles()                              {}
func (*rig) Intervene(int64) bool                       { return false }
func (*rig) TimerBurst(int)                             {}
func (*rig) NothingLeft()                               { panic(ending(model.Deadlock)) }
func (*rig) Overrun(kind model.Kind, _ string, _ *Task) { panic(ending(kind)) }
func (*rig) WantsException() bool                       { return true }
func (r *rig) Exception(x model.Exception)              { r.switches = append(r.switches, x) }
func (r *rig) Frames(_ *rt.G, v rt.FrameVisitor)        { v.Frame("example.com/kv.Put", "kv.go", r.line, 0) }

func (r *rig) process() *Process {
	p := &Process{Clock: new(clock.Local)}
	r.AddProcess(p)
	return p
}

func (r *rig) start(p *Process) *Task {
	r.SpawnOn(p.ID)
	g := r.Spawned()
	g.Handle = unsafe.Pointer(r)
	r.Ready(g)
	return TaskOf(g)
}

func (r *rig) next(why rt.Reason) *Task { return TaskOf(r.Next(&r.Current.G, why)) }

func (r *rig) sleep(d time.Duration) *Task {
	r.Sleep(&r.Current.G, int64(d))
	return r.next(rt.Blocked)
}

// point is a scheduling point.
func (r *rig) point() {
	r.counter.Points++
	if r.counter.Points >= r.counter.Limit {
		r.next(rt.Preempted)
	}
}

// endsWith checks how f ends the run.
func (r *rig) endsWith(want model.Kind, f func()) {
	defer func() {
		if got := recover(); got != ending(want) {
			r.t.Errorf("the run ended with %v, want %v", got, want)
		}
	}()
	f()
}

// interleaving returns who passes each scheduling point, of three goroutines that pass four each.
func (r *rig) interleaving() string {
	left := map[*Task]int{}
	for range 3 {
		left[r.start(r.Main.Process)] = 4
	}
	var order []string
	r.sleep(time.Hour / 2)
	for t := r.Current; t != r.Main; t = r.Current {
		if left[t] == 0 {
			r.next(rt.Exited)
			continue
		}
		left[t]--
		order = append(order, t.Name())
		r.point()
	}
	return strings.Join(order, " ")
}

func TestTheSeedAloneDecidesTheSchedule(t *testing.T) {
	seen, first := map[string]bool{}, map[string]bool{}
	for seed := range uint64(100) {
		order := newRig(t, seed, Plan{}).interleaving()
		if again := newRig(t, seed, Plan{}).interleaving(); again != order {
			t.Fatalf("seed %d gave %s, and then %s", seed, order, again)
		}
		seen[order], first[strings.Fields(order)[0]] = true, true
	}
	if len(seen) < 30 || len(first) != 3 {
		t.Errorf("%d schedules, begun by %v", len(seen), first)
	}
}

func TestRecordedSwitchesRepeatAnySchedule(t *testing.T) {
	for seed := range uint64(100) {
		recorder := newRig(t, seed, Plan{Explain: new(rig)})
		want := recorder.interleaving()
		if unrecorded := newRig(t, seed, Plan{}).interleaving(); unrecorded != want {
			t.Fatalf("seed %d: recording changed %s to %s", seed, unrecorded, want)
		}
		if got := newRig(t, seed+1, Plan{Fixed: true, Exceptions: recorder.switches}).interleaving(); got != want {
			t.Fatalf("seed %d: got %s, want %s", seed, got, want)
		}
	}
}

func TestTimeMovesToTheFirstSleeper(t *testing.T) {
	r := newRig(t, 1, Plan{Fixed: true})
	other := r.start(r.Main.Process)
	r.sleep(time.Minute)
	if woken := r.sleep(time.Second); woken != other || r.Timeline.Now != int64(time.Second) {
		t.Errorf("%s woke at %d", woken.Name(), r.Timeline.Now)
	}
}

func TestRunsThatCannotEnd(t *testing.T) {
	settings := model.DefaultSettings()
	settings.MaxBusy, settings.Timeout = 1_000_000, time.Minute
	r := newRig(t, 1, Plan{Settings: settings})
	r.endsWith(model.Deadlock, func() { r.next(rt.Blocked) })
	r = newRig(t, 1, Plan{Settings: settings})
	r.endsWith(model.Timeout, func() { r.sleep(2 * time.Minute) })
	r = newRig(t, 1, Plan{Settings: settings, Steady: true})
	r.endsWith(model.Livelock, func() {
		for range 2 * settings.MaxBusy {
			r.point()
		}
	})
}

func TestAPausedProcessWaits(t *testing.T) {
	r := newRig(t, 1, Plan{})
	p := r.process()
	paused := r.start(p)
	r.Pause(p)
	if got := r.sleep(time.Second); got != r.Main {
		t.Fatalf("%s ran", got.Name())
	}
	r.Resume(p)
	if got := r.sleep(time.Second); got != paused {
		t.Fatalf("%s ran", got.Name())
	}
}

func TestADeadHolderLosesAWantedLock(t *testing.T) {
	r := newRig(t, 1, Plan{Fixed: true})
	p := r.process()
	holder := r.start(p)
	r.sleep(time.Second)
	var mutex sync.Mutex
	mutex.Lock()
	r.Acquired(&holder.G, unsafe.Pointer(&mutex), rt.Mutex)
	r.next(rt.Blocked)
	r.End(p)
	r.sleep(time.Second)
	if mutex.TryLock() {
		t.Fatal("the lock was freed before anyone wanted it")
	}
	r.Contended(&r.Main.G, unsafe.Pointer(&mutex))
	r.sleep(time.Second)
	if !mutex.TryLock() {
		t.Error("the lock is still held")
	}
}

type hits struct {
	places []string
	last   model.Hit
	goOn   func()
}

func (h *hits) Near(string) {}

func (h *hits) Wanted() bool { return true }

func (h *hits) Hit(at model.Hit, goOn func()) bool {
	h.places, h.last, h.goOn = append(h.places, at.Place), at, goOn
	return true
}

func TestABreakpointStopsOneGoroutine(t *testing.T) {
	for _, b := range []model.Breakpoint{{Place: "kv.Put+3", Patience: 9}, {Skip: 2, Patience: 9}} {
		r := newRig(t, 1, Plan{Fixed: true})
		p, h := r.process(), new(hits)
		r.SetBreakpoint(p, b, h)
		stopped := r.start(p)
		r.sleep(time.Second)
		for _, r.line = range []int{1, 1, 2, 1, 3} {
			r.point()
		}
		if r.Current != r.Main || !slices.Equal(h.places, []string{"kv.Put+3"}) {
			t.Fatalf("%+v: %s runs, after hits at %q", b, r.Current.Name(), h.places)
		}
		h.goOn()
		if r.sleep(time.Second) != stopped {
			t.Errorf("%+v: the goroutine did not go on", b)
		}
	}
}

func TestABreakpointForNewcomersSparesOlderGoroutines(t *testing.T) {
	for _, late := range []bool{false, true} {
		r := newRig(t, 1, Plan{Fixed: true})
		p, h := r.process(), new(hits)
		r.start(p).native = true
		r.SetBreakpoint(p, model.Breakpoint{Place: "kv.Put+3", Watches: model.Newcomers, Patience: 500}, h)
		r.sleep(time.Second)
		r.line = 3
		r.point()
		if len(h.places) > 0 {
			t.Fatal("it stopped a goroutine that was there before it")
		}
		newcomer := r.start(p)
		if r.sleep(time.Second) != newcomer {
			t.Fatalf("%s runs", r.Current.Name())
		}
		for r.line = 1; late && r.counter.Points-r.turnStart <= youth; {
			r.point()
		}
		r.line = 3
		if r.point(); newcomer.stopped == late {
			t.Errorf("late is %v, and the hits were at %q", late, h.places)
		}
	}
}

// hitInLoop runs a loop of some lines, and returns where a breakpoint was hit, after how many points.
func hitInLoop(t *testing.T, lines int, b model.Breakpoint) (at model.Hit, points int) {
	r := newRig(t, 1, Plan{Fixed: true})
	p, h := r.process(), new(hits)
	b.Patience = 500
	if b.Place != "" {
		b.Patience *= 2
	}
	r.SetBreakpoint(p, b, h)
	r.start(p)
	r.sleep(time.Second)
	for ; len(h.places) == 0 && points < 2*b.Patience; points++ {
		r.line = points % lines
		r.point()
	}
	return h.last, points
}

func TestBreakpointsAreHitAllOverSmallCode(t *testing.T) {
	for _, lines := range []int{1, 3, 20} {
		for _, watches := range []model.Moments{model.PointsAndWakes, model.Points, model.Wakes} {
			places, slow := map[string]bool{}, 0
			for skip := range 64 {
				at, points := hitInLoop(t, lines, model.Breakpoint{Skip: skip, Further: skip % 2 * lines, Watches: watches})
				if _, again := hitInLoop(t, lines, model.Breakpoint{Place: at.Place, Pass: at.Pass}); at.Place == "" || again != points {
					t.Fatalf("%d lines, skip %d: hit at %+v after %d points, and by name after %d", lines, skip, at, points, again)
				}
				places[at.Place] = true
				if points > 10+5*lines {
					slow++
				}
			}
			if len(places) != lines || slow > 1 {
				t.Errorf("%d lines: %d hits were slow, and they were at %v", lines, slow, places)
			}
		}
	}
}

func TestPlaceInGenericCode(t *testing.T) {
	var at Place
	at.Frame("example.com/kv.(*queue[go.shape.[]example.com/x.T]).push.func1", "kv.go", 5, 3)
	if at.stem != "kv.(*queue" || at.tail != ").push.func1" || !at.isNamed("kv.(*queue+2", false) {
		t.Errorf("got %+v", at)
	}
}
