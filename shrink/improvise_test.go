package shrink

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// longWayRound returns a script that has a fault on each node, with actions between.
func longWayRound(kind model.FaultKind) (script []Step) {
	for i := range 15 {
		at := time.Duration(i) * time.Second
		script = append(script, model.Action{At: at, Name: []string{"get", "put"}[i%2], Values: []model.Value{{Name: "count", Value: 3, Hi: 9}}})
		if i%5 == 0 {
			script = append(script, model.Fault{At: at + settle, Kind: kind, Nodes: []string{string(rune('a' + i/5))}, For: time.Millisecond})
		}
	}
	return script
}

func TestAShortWayIsMadeUpOfTheRunsOwnSteps(t *testing.T) {
	// The leader must be away for long, and get much to do meanwhile.
	p := observing(longWayRound(model.Pause), nil, nil, func(script []Step) bool {
		return hasFault(script, func(f model.Fault) bool {
			return f.Parameters[model.Busiest].Value == 1 && f.For > time.Second && slices.ContainsFunc(script, func(step Step) bool {
				action, _ := step.(model.Action)
				return action.Name == "put" && action.Values[0].Value == 9 && action.At > f.At && action.At < f.At+f.For
			})
		})
	})
	if result := mustShrink(t, p); result.Failed != finalSample || model.CountSteps(result.Script) != 2 {
		t.Errorf("got %+v, want a pause and a put", result)
	}
}

func TestAMadeUpFaultKeepsTheLengthThatTheWorkloadSet(t *testing.T) {
	k := stockOf([]Step{model.Action{Name: "put"}, model.Fault{Kind: model.Pause, Nodes: []string{"a"}, For: time.Second, ForIsSet: true}})
	for range 100 {
		if script := k.script(maxImprovisedSteps); hasFault(script, func(f model.Fault) bool { return f.For != time.Second }) {
			t.Fatalf("got %+v", script)
		}
	}
}

func TestCrashesThatTookTurnsStrikeAtOnce(t *testing.T) {
	p := observing(longWayRound(model.Crash), nil, nil, func(script []Step) bool {
		crashes := without(script, func(i int) bool { return !losesAll(script[i]) })
		return len(crashes) == 3 && model.TimeOf(crashes[0]) == model.TimeOf(crashes[2]) && names(script[:1]) == "put"
	})
	// What a crash really loses has another name in each run.
	run := p.Run
	p.Run = func(ctx context.Context, trials []Trial) ([]Outcome, error) {
		outcomes, err := run(ctx, trials)
		for i, trial := range trials {
			named := everyCrash(trial.Script, func(model.Fault) []model.Damage { return []model.Damage{{Kind: "cut", Path: "/x", Back: 1}} })
			if slices.ContainsFunc(trial.Script, losesAll) {
				outcomes[i].Executed = named
			}
		}
		return outcomes, err
	}
	if result := mustShrink(t, p); result.Failed != finalSample || model.CountSteps(result.Script) != 4 {
		t.Errorf("got %+v, want a put and three crashes", result)
	}
}
