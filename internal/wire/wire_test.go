package wire

import (
	"math"
	"reflect"
	"testing"

	"github.com/seedsweep/seedsweep/internal/model"
)

var someStep = model.Step{Kind: Fault, At: 5, Lane: "l", Depth: 1, Name: "n", Targets: []string{"a", ""}, For: 7, Note: "why", Line: 9,
	Damage: []model.Damage{{Node: "a", Earlier: 1, Kind: "cut", Path: "/f", Back: 2, From: 3, To: 4, Note: "n"}},
	Values: []model.Value{{Name: "v", Value: math.MinInt64, Lo: -1, Hi: math.MaxInt64}}}

func TestRequestRoundTrip(t *testing.T) {
	want := Request{Test: "TestX/é", Mode: Probe, Settings: DefaultSettings(), Recipe: model.Recipe{{0, math.MaxUint64}, {151, 9001}},
		Runs: 3, Branches: []model.Segment{{5, 6}}, Patient: true, Scripted: true, Script: []model.Step{someStep}, Trace: true, Plain: PlainDelays, Explain: PlainSchedule, Exceptions: []model.Step{someStep}, StopAt: 4}
	encoded := want.Append(nil)
	if got := DecodeRequest(encoded); !reflect.DeepEqual(got, want) || RunsOf(encoded) != 3 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLogDoesNotAllocate(t *testing.T) {
	region := make(Region, logOffset+1<<20)
	log := NewLog(region)
	write := func() {
		log.Failure(model.Failure{Kind: Panic, Name: "name", Message: "message"}, false)
		log.Stack(model.Stack{Goroutine: "g", Node: "a", State: "running", Stuck: true})
		log.Frame("f", "file", 3)
		log.Step(&someStep)
		log.Event(&model.Event{1, 2, "kind", "a", []model.Detail{{"key", "value"}}, 3, 4})
		log.Summary(Summary{Draws: 9})
		log.Exit(0)
	}
	if allocations := testing.AllocsPerRun(1, write); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
	want := Logged{Finished: true, Result: Result{
		Summary:  Summary{Draws: 9},
		Failures: []model.Failure{{Panic, "name", "", "message", []model.Stack{{"g", "a", "running", true, []model.Frame{{"f", "file", 3}}}}}},
		Script:   []model.Step{someStep},
		Events:   []model.Event{{1, 2, "kind", "a", []model.Detail{{"key", "value"}}, 3, 4}},
	}}
	if got := ReadLog(region); !reflect.DeepEqual(got, []Logged{want, want}) {
		t.Errorf("got %+v", got)
	}
}
