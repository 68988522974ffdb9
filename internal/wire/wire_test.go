package wire

import (
	"math"
	"reflect"
	"testing"

	"github.com/seedsweep/seedsweep/internal/model"
)

var (
	someDamage = []model.Damage{{Node: "a", Earlier: 1, Kind: "cut", Path: "/f", Back: 2, From: 3, To: 4, Note: "n"}}
	someValue  = model.Value{Name: "v", Value: math.MinInt64, Lo: -1, Hi: math.MaxInt64}
	someSteps  = []model.Step{
		model.Draw{Value: someValue, Line: 1},
		model.Loss{Damage: someDamage},
		model.Action{At: 4, Lane: model.Lane{Caller: "l", Depth: 1}, Name: "n", Values: []model.Value{someValue}, Damage: someDamage, Line: 2},
		model.Fault{At: 5, For: 7, Kind: model.Flip, Nodes: []string{"a", ""}, Peers: []string{"b"}, Place: "p", Path: "/f", Damage: someDamage, Note: "why", Line: 9,
			Parameters: [model.Parameters]model.Argument{model.FlipBit: {Given: true, Value: 1, Lo: -2, Hi: 3}}},
		model.Wait{At: 6, Lane: model.Lane{Caller: "l", Depth: 2}},
	}
	someExceptions = []model.Exception{
		model.Switch{Goroutine: "g", Position: model.Position{Point: 1, Stop: 2}, Lag: 3, Next: "h", Note: "n", Hold: model.Hold{Place: "f+1", Note: "at"}},
		model.Delay{From: "a", To: "b", Packet: 4, For: 5, Note: "n"},
	}
)

var someEvent = model.Event{Seq: 1, Time: 2, Kind: "kind", Node: "a", Details: []model.Detail{{Key: "key", Value: "value"}}, Fingerprint: 3, Draws: 4}

func TestRequestRoundTrip(t *testing.T) {
	want := Request{Test: "TestX/é", Mode: Probe, Settings: model.DefaultSettings(),
		Runs: 3, Branches: []model.Segment{{Count: 5, Seed: 6}}, Steady: true, Trace: true, Signs: true, Explain: model.FixedSchedule, StopAt: 4,
		Scenario: model.Scenario{
			Noise: model.Recipe{{Seed: math.MaxUint64, Harsh: true}, {Count: 151, Seed: 9001}}, Scripted: true, Steps: someSteps,
			Fixed: model.FixedDelays, Exceptions: someExceptions, Holds: []model.Hold{{Place: "f+1", Note: "at"}},
		}}
	encoded := want.Append(nil)
	if got := DecodeRequest(encoded); !reflect.DeepEqual(got, want) || RunsOf(encoded) != 3 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLogDoesNotAllocate(t *testing.T) {
	region := make(Region, logOffset+1<<20)
	log := NewLog(region)
	write := func() {
		log.Failure(model.Failure{Kind: model.Panic, Name: "name", Message: "message", Overflow: true}, false)
		log.Stack(model.Stack{Goroutine: "g", Node: "a", State: "running", Activity: model.Writes, Stuck: true})
		log.Frame("f", "file", 3)
		for _, step := range someSteps {
			log.Step(step)
		}
		log.Event(&someEvent)
		log.Summary(Summary{Draws: 9})
		log.Exit(0)
	}
	if allocations := testing.AllocsPerRun(1, write); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
	want := Logged{Finished: true, Result: Result{
		Summary: Summary{Draws: 9},
		Failures: []model.Failure{{Kind: model.Panic, Name: "name", Message: "message", Overflow: true, Stacks: []model.Stack{
			{Goroutine: "g", Node: "a", State: "running", Activity: model.Writes, Stuck: true, Frames: []model.Frame{{Function: "f", File: "file", Line: 3}}},
		}}},
		Script: someSteps,
		Events: []model.Event{someEvent},
	}}
	if got := ReadLog(region); !reflect.DeepEqual(got, []Logged{want, want}) {
		t.Errorf("got %+v", got)
	}
}
