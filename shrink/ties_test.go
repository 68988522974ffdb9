package shrink

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// observing makes a problem that fails under its own noise as it stands, and under any once sturdy accepts it.
func observing(script []Step, ties []Tie, ranks []Rank, sturdy func([]Step) bool) Problem {
	p := problemOf(script, func(trial Trial) bool {
		return sturdy(trial.Script) || trial.Noise == 0 && digestOf(trial.Script) == digestOf(script)
	})
	p.Observe = func(context.Context, Trial) ([]Tie, []Rank, error) { return ties, ranks, nil }
	return p
}

func hasFault(script []Step, wanted func(model.Fault) bool) bool {
	return slices.ContainsFunc(script, func(step Step) bool { return is[model.Fault](step) && wanted(step.(model.Fault)) })
}

func TestFaultsThatMustAllLandAreTiedTogether(t *testing.T) {
	script := []Step{
		model.Fault{At: time.Second, Kind: model.Kill, Nodes: []string{"a"}},
		model.Fault{At: 2 * time.Second, Kind: model.Crash, Nodes: []string{"b"}},
	}
	ties := []Tie{
		{Step: 0, Node: "a", To: model.DuringDisk, Count: 40, File: "/log", Through: 80},
		{Step: 1, Node: "b", To: model.DuringSend, Count: 17, From: time.Second, Through: model.HalfWay},
	}
	result := mustShrink(t, observing(script, ties, []Rank{{Step: 1, Busiest: 2}}, func(script []Step) bool {
		return hasFault(script, func(f model.Fault) bool {
			return f.File == "/log" && f.Parameters[model.DuringDisk].Value == 40 && f.Parameters[model.Through].Value == 80
		}) && hasFault(script, func(f model.Fault) bool {
			return f.Parameters[model.DuringSend].Value == 17 && f.Parameters[model.Busiest].Value == 2
		})
	}))
	if result.Failed != finalSample || model.CountSteps(result.Script) != 2 {
		t.Errorf("got %+v, want both faults tied", result)
	}
}

func TestOnlyAFaultThatTheRunHadStandsInForTheWorkloadsOwn(t *testing.T) {
	for _, kind := range []model.FaultKind{model.Kill, model.Pause} {
		script := []Step{model.Fault{Kind: kind, Nodes: []string{"a"}}, model.Wait{At: time.Second}}
		ties := []Tie{{Step: model.AtEnd, Node: "a", To: model.DuringDisk, Count: 40, Through: model.HalfWay}}
		result := mustShrink(t, observing(script, ties, nil, func(script []Step) bool {
			return hasFault(script, func(f model.Fault) bool { return f.Parameters[model.DuringDisk].Value == 40 })
		}))
		if reliable := result.Failed == finalSample; reliable != (kind == model.Kill) {
			t.Errorf("with a %s in the run, got %+v", kind, result)
		}
	}
}

func TestAFaultThatPicksTheLeaderNeedsNoStepsToElectIt(t *testing.T) {
	var script []Step
	for i := range 12 {
		script = append(script, model.Action{At: time.Duration(i) * time.Minute, Name: "elect"})
	}
	script = append(script, model.Fault{At: time.Hour, Kind: model.Pause, Nodes: []string{"c"}})
	p := observing(script, nil, nil, func(script []Step) bool {
		return hasFault(script, func(f model.Fault) bool { return f.Parameters[model.Busiest].Value == 2 })
	})
	p.Observe = func(_ context.Context, trial Trial) ([]Tie, []Rank, error) {
		return nil, []Rank{{Step: slices.IndexFunc(trial.Script, is[model.Fault]), Busiest: 2}}, nil
	}
	p.Budget = 160 // too few to tune with
	if result := mustShrink(t, p); model.CountSteps(result.Script) != 1 {
		t.Errorf("got %+v, want the pause alone", result.Script)
	}
}
