package wire

import (
	"math"
	"reflect"
	"testing"

	"github.com/seedsweep/seedsweep/internal/model"
)

var someStep = model.Step{Kind: model.Fault, At: 5, Lane: "l", Depth: 1, Name: "n", Targets: []string{"a", ""}, For: 7, Note: "why", Line: 9,
	Damage: []model.Damage{{Node: "a", Earlier: 1, Kind: "cut", Path: "/f", Back: 2, From: 3, To: 4, Note: "n"}},
	Values: []model.Value{{Name: "v", Value: math.MinInt64, Lo: -1, Hi: math.MaxInt64}}}

var someEvent = model.Event{Seq: 1, Time: 2, Kind: "kind", Node: "a", Details: []model.Detail{{Key: "key", Value: "value"}}, Fingerprint: 3, Draws: 4}

func TestRequestRoundTrip(t *testing.T) {
	want := Request{Test: "TestX/é", Mode: Probe, Settings: model.DefaultSettings(),
		Runs: 3, Branches: []model.Segment{{Count: 5, Seed: 6}}, Patient: true, Trace: true, Explain: model.PlainSchedule, StopAt: 4,
		Scenario: model.Scenario{
			Noise: model.Recipe{{Seed: math.MaxUint64}, {Count: 151, Seed: 9001}}, Scripted: true, Steps: []model.Step{someStep},
			Plain: model.PlainDelays, Exceptions: []model.Step{someStep},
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
		log.Failure(model.Failure{Kind: model.Panic, Name: "name", Message: "message"}, false)
		log.Stack(model.Stack{Goroutine: "g", Node: "a", State: "running", Stuck: true})
		log.Frame("f", "file", 3)
		log.Step(&someStep)
		log.Event(&someEvent)
		log.Summary(Summary{Draws: 9})
		log.Exit(0)
	}
	if allocations := testing.AllocsPerRun(1, write); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
	want := Logged{Finished: true, Result: Result{
		Summary: Summary{Draws: 9},
		Failures: []model.Failure{{Kind: model.Panic, Name: "name", Message: "message", Stacks: []model.Stack{
			{Goroutine: "g", Node: "a", State: "running", Stuck: true, Frames: []model.Frame{{Function: "f", File: "file", Line: 3}}},
		}}},
		Script: []model.Step{someStep},
		Events: []model.Event{someEvent},
	}}
	if got := ReadLog(region); !reflect.DeepEqual(got, []Logged{want, want}) {
		t.Errorf("got %+v", got)
	}
}
