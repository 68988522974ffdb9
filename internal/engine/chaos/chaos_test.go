//go:build linux && (amd64 || arm64)

package chaos

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A rig is three nodes that do nothing. It is the script, and keeps all that is drawn unless it replays.
type rig struct {
	kernel.Owner
	Chaos
	time        clock.Timeline
	events      trace.Recorder
	replays     bool
	steps       []model.Fault
	breakpoints []model.Breakpoint
	// down counts the nodes that are dead or paused.
	down, mostDown int
}

type fakeNode struct {
	Node
	rig          *rig
	dead, paused bool
}

func (n *fakeNode) Alive() bool       { return !n.dead }
func (n *fakeNode) Paused() bool      { return n.paused }
func (n *fakeNode) Die(bool) func()   { return n.takeDown(&n.dead) }
func (n *fakeNode) Pause() func()     { return n.takeDown(&n.paused) }
func (n *fakeNode) ClearBreakpoints() {}

func (n *fakeNode) SetBreakpoint(b model.Breakpoint, _ model.BreakpointHandler) {
	n.rig.breakpoints = append(n.rig.breakpoints, b)
}

func (n *fakeNode) takeDown(state *bool) (undo func()) {
	if n.dead || n.paused {
		return nil
	}
	*state = true
	n.rig.down++
	n.rig.mostDown = max(n.rig.mostDown, n.rig.down)
	return func() {
		*state = false
		n.rig.down--
	}
}

func (r *rig) DrawsFaults() bool                                             { return !r.replays }
func (r *rig) Busiest() string                                               { return "b" }
func (r *rig) KeepsDrawn() bool                                              { return !r.replays }
func (r *rig) PowerLoss(*kernel.Machine, *model.Fault, *bool) []model.Damage { return nil }
func (r *rig) Misfit(_ int, problem string)                                  { panic(problem) }

func (r *rig) Record(step model.Step) int {
	r.steps = append(r.steps, step.(model.Fault))
	return 0
}

var region = make(wire.Region, wire.RegionSize)

func newRig(t *testing.T, seed uint64, replays bool, faults ...bridge.Fault) *rig {
	return rigOf(t, model.Segment{Seed: seed}, replays, faults...)
}

func rigOf(t *testing.T, noise model.Segment, replays bool, faults ...bridge.Fault) *rig {
	r, draws, log := &rig{replays: replays}, new(draw.Source), wire.NewLog(region)
	draws.Follow(model.Recipe{noise})
	r.events.Start(&r.time, draws, nil)
	k := kernel.New(r.Owner, &r.time, draws, &r.events, wire.Boot{}, nil)
	r.Begin(Run{Timeline: &r.time, MoveTo: func(at int64) { r.time.Now = at }, Draws: draws, Trace: &r.events, Log: &log, Kernel: k, Script: r, Harsh: noise.Harsh})
	for _, name := range []string{"", "a", "b", "c"} {
		r.AddNode(&fakeNode{rig: r}, k.AddMachine(name))
	}
	if _, problem := r.Start(faults); problem != "" {
		t.Fatal(problem)
	}
	return r
}

func (r *rig) pass(d time.Duration) {
	end := r.time.After(int64(d), func() {})
	for end.Scheduled() {
		if !r.InjectDue(r.time.Next()) {
			r.time.Now = r.time.Next()
			r.time.FireDue()
		}
	}
}

func (r *rig) replay(steps ...model.Fault) {
	for _, step := range steps {
		r.Schedule(&clock.Event{Handler: clock.Func(func() { r.Replay(step, int64(step.At), nil) })}, int64(step.At))
	}
	r.pass(time.Minute)
}

var mixed = []bridge.Fault{{Family: "Partitions"}, {Family: "Drops"}, {Family: "Kills", AtMost: 1}, {Family: "Pauses", AtMost: 1}, {Family: "ClockSkew"}}

func TestDrawnFaultsReplay(t *testing.T) {
	kinds := map[model.FaultKind]bool{}
	for seed := range uint64(50) {
		drawn := newRig(t, seed, false, mixed...)
		drawn.pass(time.Minute)
		replayed := newRig(t, seed+1, true, mixed...)
		replayed.replay(drawn.steps...)
		if !reflect.DeepEqual(drawn.steps, replayed.steps) {
			t.Fatalf("seed %d drew\n%v\nand replayed\n%v", seed, drawn.steps, replayed.steps)
		}
		for _, step := range drawn.steps {
			kinds[step.Kind] = true
		}
	}
	if len(kinds) != 8 {
		t.Errorf("only %v were drawn", kinds)
	}
}

func TestLimitsHoldAndCalmUndoesAll(t *testing.T) {
	for seed := range uint64(50) {
		r := rigOf(t, model.Segment{Seed: seed, Harsh: seed%2 == 1}, false, bridge.Fault{Family: "Crashes", On: []int{1, 2}, AtMost: 1})
		r.pass(time.Minute)
		r.Calm()
		struck := len(r.steps)
		r.pass(time.Minute)
		onC := slices.ContainsFunc(r.steps, func(f model.Fault) bool { return f.Nodes[0] == "c" })
		if r.mostDown != 1 || r.down != 0 || onC || len(r.steps) != struck {
			t.Fatalf("seed %d: %d down at most and %d at the end, by %v", seed, r.mostDown, r.down, r.steps)
		}
	}
}

func TestAScriptCannotPassTheWorkloadsLimits(t *testing.T) {
	r := newRig(t, 1, true, bridge.Fault{Family: "Kills", On: []int{1, 2}, AtMost: 1})
	kill := func(node string) model.Fault {
		return model.Fault{Kind: model.Kill, Nodes: []string{node}, For: time.Second}
	}
	r.replay(kill("c"), kill("A"), kill("b"))
	if !reflect.DeepEqual(r.steps, []model.Fault{kill("A")}) {
		t.Errorf("got %v", r.steps)
	}
	defer func() {
		if problem, _ := recover().(string); !strings.Contains(problem, `"d"`) {
			t.Errorf("an unknown node gave %q", problem)
		}
	}()
	r.replay(kill("d"))
}

func TestHarshFaultsAreLongAndSeekTheBusiestNode(t *testing.T) {
	var all, long, onBusiest int
	for seed := range uint64(50) {
		r := rigOf(t, model.Segment{Seed: seed, Harsh: true}, false, bridge.Fault{Family: "Pauses", AtMost: 1, Every: 10 * time.Second})
		before := r.draws.Count()
		r.pass(5 * time.Minute)
		if r.draws.Count() != before {
			t.Fatalf("seed %d: its faults moved the count of draws, which a script of them would not", seed)
		}
		for _, step := range r.steps {
			all++
			if step.For >= time.Second {
				long++
			}
			if step.Nodes[0] == r.Busiest() {
				onBusiest++
			}
		}
	}
	// Under plain seeds each is a third.
	if 2*long <= all || 2*onBusiest <= all {
		t.Errorf("of %d faults, %d were long and %d were on the busiest node", all, long, onBusiest)
	}
}

func TestHarshFaultsFollowEachOtherWithinTheWorkloadsSettings(t *testing.T) {
	const length = 50 * time.Millisecond
	followed := 0
	for seed := range uint64(50) {
		r := rigOf(t, model.Segment{Seed: seed, Harsh: true}, false,
			bridge.Fault{Family: "Drops", For: length, Every: time.Minute}, bridge.Fault{Family: "ClockSkew", On: []int{1}, For: length, Every: time.Minute})
		r.pass(10 * time.Minute)
		for i, step := range r.steps {
			if step.For != length || step.Kind == model.Skew && step.Nodes[0] != "a" {
				t.Fatalf("seed %d drew %+v", seed, step)
			}
			if i > 0 && step.At-r.steps[i-1].At <= length {
				followed++
			}
		}
	}
	if followed < 50 { // chance alone gives one or two
		t.Errorf("%d faults struck during another", followed)
	}
}

func TestOnlyHarshStallsGoDeepOrAwaitNewcomers(t *testing.T) {
	for _, harsh := range []bool{false, true} {
		var deep, forNewcomers bool
		for seed := range uint64(20) {
			r := rigOf(t, model.Segment{Seed: seed, Harsh: harsh}, false, bridge.Fault{Family: "Partitions"}, bridge.Fault{Family: "Stalls"})
			r.pass(time.Minute)
			for _, b := range r.breakpoints {
				deep = deep || b.Skip > maxPlaces
				forNewcomers = forNewcomers || b.Watches == model.Newcomers
			}
		}
		if deep != harsh || forNewcomers != harsh {
			t.Errorf("harsh is %v, deep %v, and for newcomers %v", harsh, deep, forNewcomers)
		}
	}
}

// act begins some actions, a gap apart, and returns how many began with every node up.
func (r *rig) act(count int, gap time.Duration) (served int) {
	for left := count - 1; left >= 0; left-- {
		r.ActionBegan(left)
		if r.down == 0 {
			served++
		}
		r.pass(gap)
	}
	return served
}

func TestHarshRunsLetWorkBeDoneBetweenDeaths(t *testing.T) {
	kills := bridge.Fault{Family: "Kills", AtMost: 1, Every: time.Millisecond, For: 50 * time.Millisecond}
	var served [2]int
	for seed := range uint64(40) {
		served[seed%2] += rigOf(t, model.Segment{Seed: seed, Harsh: seed%2 == 1}, false, kills).act(400, 10*time.Millisecond)
	}
	if plain, harsh := served[0], served[1]; harsh < 2*plain {
		t.Errorf("%d actions found every node up in harsh runs, and %d in plain ones", harsh, plain)
	}
}

func TestARestEndsIfTheWorkloadWaitsForAFault(t *testing.T) {
	for seed := range uint64(40) {
		r := rigOf(t, model.Segment{Seed: seed, Harsh: true}, false, bridge.Fault{Family: "Kills", Every: 10 * time.Millisecond, For: time.Millisecond})
		r.ActionBegan(1000)
		for len(r.steps) == 0 && r.InjectDue(clock.Never-1) {
		}
		if len(r.steps) == 0 {
			t.Fatalf("seed %d gave up on its faults", seed)
		}
	}
}

func TestHarshRunsMostlySpareAMajority(t *testing.T) {
	var allDown [2]int
	for seed := range uint64(80) {
		r := rigOf(t, model.Segment{Seed: seed, Harsh: seed%2 == 1}, false, bridge.Fault{Family: "Kills", AtMost: 3, Every: 100 * time.Millisecond})
		r.pass(time.Minute)
		if r.mostDown == 3 {
			allDown[seed%2]++
		}
	}
	if plain, harsh := allDown[0], allDown[1]; harsh == 0 || 2*harsh > plain {
		t.Errorf("all nodes were down at once in %d harsh runs, and %d plain ones", harsh, plain)
	}
}

func TestHarshFaultsKeepPaceWithActions(t *testing.T) {
	var struck [2]int
	for seed := range uint64(40) {
		r := rigOf(t, model.Segment{Seed: seed, Harsh: seed%2 == 1}, false, bridge.Fault{Family: "Partitions", Every: time.Hour, For: time.Millisecond})
		r.act(200, 10*time.Millisecond)
		struck[seed%2] += len(r.steps)
	}
	if plain, harsh := struck[0], struck[1]; plain > 0 || harsh < 20 {
		t.Errorf("%d faults struck in harsh runs, and %d in plain ones", harsh, plain)
	}
}
