//go:build linux && (amd64 || arm64)

package script

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A rig is a run with one goroutine and no faults.
type rig struct {
	Injector
	script   Script
	timeline clock.Timeline
	draws    draw.Source
	trace    trace.Recorder
	caller   Caller
	key      uint64
	values   draw.Stream
	// did is what the workload saw.
	did []string
}

func (*rig) Pace(drawn time.Duration) time.Duration { return drawn }

func (*rig) On() bool              { return false }
func (*rig) Name() string          { return "test" }
func (r *rig) Key() uint64         { return r.key }
func (r *rig) Rekey(key uint64)    { r.key, r.values = key, r.draws.Stream(key) }
func (r *rig) SleepUntil(at int64) { r.timeline.Now = max(r.timeline.Now, at) }

var region = make(wire.Region, wire.RegionSize)

// run runs a workload whose action "batch" has a Repeat of its own, after a delay.
func run(scenario model.Scenario, delay time.Duration) (did []string, result wire.Result) {
	r, log := new(rig), wire.NewLog(region)
	region.SetRequest(nil)
	r.caller.Goroutine = r
	r.draws.Follow(scenario.Noise)
	r.trace.Start(&r.timeline, &r.draws, nil)
	r.Rekey(0)
	r.script.Begin(Run{Draws: &r.draws, Trace: &r.trace, Log: &log, Injector: r, GiveUp: func(message string) { panic(message) }},
		&wire.Request{Scenario: scenario, Record: true, Audit: true})
	r.did = append(r.did, fmt.Sprint("size ", r.script.Int(Asker{Stream: &r.values}, "size", 1, 9)))
	r.timeline.Now += int64(delay)
	r.repeat(nil, "batch", "get", "put")
	r.script.Audit()
	return r.did, wire.ReadLog(region)[0].Result
}

func (r *rig) repeat(within *Action, names ...string) {
	repeat := r.script.Repeat(&r.caller, within, true, 6, names)
	for a := repeat.Next(); a != nil; a = repeat.Next() {
		key := r.script.Int(Asker{Action: a, Stream: &r.values}, "key", 0, 99)
		r.did = append(r.did, fmt.Sprint(time.Duration(r.timeline.Now), " ", a.Name, " ", key))
		if a.Name == "batch" {
			r.repeat(a, "add")
			r.repeat(a, "add")
		}
	}
	repeat.End()
}

func scripted(steps ...model.Step) model.Scenario {
	return model.Scenario{Noise: model.Recipe{{Seed: 999}}, Scripted: true, Steps: steps}
}

func TestARecordedScriptRepeatsItsRun(t *testing.T) {
	for seed := range uint64(100) {
		want, recorded := run(model.FromSeed(seed), 0)
		got, replayed := run(scripted(recorded.Script...), 0)
		if !slices.Equal(got, want) || len(replayed.Unused) > 0 {
			t.Fatalf("seed %d: got %q, want %q; unused: %q", seed, got, want, replayed.Unused)
		}
	}
}

func TestHarshRunsTakeMoreActionsAndTheirScriptsRepeatThem(t *testing.T) {
	var plain, harsh int
	for seed := range uint64(200) {
		did, _ := run(model.FromSeed(seed), 0)
		plain += len(did)
		noise := model.Recipe{{Seed: seed, Harsh: true}}
		did, recorded := run(model.Scenario{Noise: noise}, 0)
		harsh += len(did)
		if again, _ := run(model.Scenario{Noise: noise, Scripted: true, Steps: recorded.Script}, 0); !slices.Equal(again, did) {
			t.Fatalf("seed %d: got %q, want %q", seed, again, did)
		}
	}
	if 5*harsh < 6*plain {
		t.Errorf("harsh runs took %d actions, and plain ones %d", harsh, plain)
	}
}

func TestStepsMoveWithTheirCall(t *testing.T) {
	scenario := scripted(model.Action{At: 3 * time.Second, Name: "put"})
	scenario.Starts = []model.Start{{Call: model.RepeatCall(""), At: time.Second}}
	if got, _ := run(scenario, 5*time.Second); !slices.Equal(got, []string{"size 1", "7s put 0"}) {
		t.Errorf("got %q", got)
	}
}

func TestWhatHadNoEffectIsReported(t *testing.T) {
	got, result := run(scripted(
		model.Draw{Value: model.Value{Name: "size", Value: 50}},
		model.Action{Name: "put", Values: []model.Value{{Name: "kee", Value: 1}}, Line: 4},
		model.Action{Name: "add", Lane: model.Lane{Depth: 1}, Line: 5},
	), 0)
	want := []string{
		`the value "size" cannot be 50`, `the value "size" outside any action had no effect`,
		`the workload never reached the action "add" at 0s of line 5`,
		`nothing asked for the value "kee" of line 4`, `the value "kee" of the action at 0s of line 4 had no effect`,
	}
	if got[0] != "size 9" || !slices.Equal(result.Unused, want) {
		t.Errorf("got %q and %q", got, result.Unused)
	}
}

func TestAnUnknownActionEndsTheRun(t *testing.T) {
	defer func() {
		if message, _ := recover().(string); !strings.HasPrefix(message, `line 7 of the reproducer names the action "scan"`) {
			t.Errorf("got %q", message)
		}
	}()
	run(scripted(model.Action{Name: "scan", Line: 7}), 0)
}
