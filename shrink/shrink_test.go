package shrink

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// problemOf makes a problem of a predicate.
func problemOf(script []model.Step, fails func(Trial) bool) Problem {
	return Problem{Script: script, Budget: 20_000, Run: func(_ context.Context, trials []Trial) ([]Outcome, error) {
		outcomes := make([]Outcome, len(trials))
		for i, trial := range trials {
			outcomes[i].Fails = fails(trial)
		}
		return outcomes, nil
	}}
}

func mustShrink(t *testing.T, p Problem) Result {
	t.Helper()
	result, err := Shrink(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func randomScript(r *rand.Rand, n int) []model.Step {
	script := make([]model.Step, n)
	var at time.Duration
	for i := range script {
		at += time.Duration(r.Int64N(int64(time.Second)))
		name, value := string(rune('a'+r.IntN(6))), model.Value{Name: "count", Value: r.Int64N(10), Hi: 9}
		script[i] = model.Action{At: at, Name: name, Values: []model.Value{value}}
		if r.IntN(5) == 0 {
			fault := model.Fault{At: at, Kind: model.FaultKind(name), For: time.Duration(1 + r.Int64N(int64(time.Second)))}
			script[i] = withValues(fault, []model.Value{value})
		}
	}
	return script
}

// plant renames n random steps, and returns a predicate that wants them all.
func plant(r *rand.Rand, script []model.Step, n int) func([]model.Step) bool {
	for _, i := range r.Perm(len(script))[:n] {
		switch step := script[i].(type) {
		case model.Action:
			step.Name = "planted"
			script[i] = step
		case model.Fault:
			step.Kind = "planted"
			script[i] = step
		}
	}
	return func(script []model.Step) bool {
		return len(without(script, func(i int) bool { return names(script[i:i+1]) != "planted" })) == n
	}
}

// roll is a number in [0, 1) that any change to the trial draws afresh: the worst case for a shrinker.
func roll(trial Trial) float64 {
	// It is not of the script's encoding, or a new kind of parameter would change every test's luck.
	text := fmt.Append(nil, trial.Noise, names(trial.Script), valuesOf(trial.Script...))
	for _, step := range trial.Script {
		fault, _ := step.(model.Fault)
		text = fmt.Append(text, " ", int64(model.TimeOf(step)), int64(fault.For))
	}
	seed := sha256.Sum256(text)
	return rand.New(rand.NewChaCha8(seed)).Float64()
}

// flaky returns a predicate for a bug of three steps in 100 that shows at this rate.
func flaky(seed uint64, rate float64) ([]model.Step, func(Trial) bool) {
	r := rand.New(rand.NewPCG(seed, 1))
	script := randomScript(r, 100)
	present, original := plant(r, script, 3), digestOf(script)
	return script, func(trial Trial) bool {
		return present(trial.Script) && (roll(trial) < rate || trial.Noise == 0 && digestOf(trial.Script) == original)
	}
}

func TestResultFailsIsNoLargerAndHasNoSpareStep(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		script := randomScript(r, 5+r.IntN(60))
		present := plant(r, script, r.IntN(5))
		// The sum makes the predicate jagged: removing a step can lose the failure, and another bring it back.
		sum := func(script []model.Step) (n int64) {
			for _, v := range valuesOf(script...) {
				n += v.Value
			}
			return n
		}
		modulus := 1 + r.Int64N(4)
		want := sum(script) % modulus
		fails := func(trial Trial) bool { return present(trial.Script) && sum(trial.Script)%modulus == want }
		before := digestOf(script)

		got := mustShrink(t, problemOf(script, fails))
		if !fails(Trial{got.Script, got.Noise}) || len(got.Script) > len(script) || sum(got.Script) > sum(script) {
			t.Fatalf("seed %d: the result passes or is larger: %+v", seed, got.Script)
		}
		for i := range got.Script {
			if fails(Trial{Script: slices.Delete(slices.Clone(got.Script), i, i+1)}) {
				t.Fatalf("seed %d: step %d of %+v can go", seed, i, got.Script)
			}
		}
		if !slices.IsSortedFunc(got.Script, func(a, b model.Step) int { return int(model.TimeOf(a) - model.TimeOf(b)) }) {
			t.Fatalf("seed %d: out of order: %+v", seed, got.Script)
		}
		if digestOf(script) != before {
			t.Fatalf("seed %d: the caller's script was changed", seed)
		}
	}
}

func TestFreshNoiseReachesTheOptimum(t *testing.T) {
	for _, c := range []struct {
		rate            float64
		optimal, median int
	}{{1, 20, 300}, {0.5, 20, 700}, {0.2, 19, 1300}, {0.1, 17, 2200}} {
		var runs []int
		optimal := 0
		for seed := range uint64(20) {
			script, fails := flaky(seed, c.rate)
			got := mustShrink(t, problemOf(script, fails))
			if !fails(Trial{got.Script, got.Noise}) {
				t.Fatalf("rate %v, seed %d: the result passes under its own noise", c.rate, seed)
			}
			if got.Sampled != finalSample || math.Abs(float64(got.Failed)/finalSample-c.rate) > 0.25 {
				t.Errorf("rate %v, seed %d: measured %d of %d", c.rate, seed, got.Failed, got.Sampled)
			}
			runs = append(runs, got.Runs)
			if len(got.Script) == 3 {
				optimal++
			}
		}
		slices.Sort(runs)
		t.Logf("rate %v: %d of 20 optimal, median %d runs", c.rate, optimal, runs[10])
		if optimal < c.optimal || runs[10] > c.median {
			t.Errorf("rate %v: want at least %d optimal, in a median of at most %d runs", c.rate, c.optimal, c.median)
		}
	}
}

func TestBudgetBoundsTheRuns(t *testing.T) {
	script, fails := flaky(1, 0.3)
	for _, budget := range []int{0, 1, 2, 7, 50, 159, 160, 200} {
		made := 0
		p := problemOf(script, func(trial Trial) bool { made++; return fails(trial) })
		p.Budget = budget
		if got := mustShrink(t, p); got.Runs != made || made != budget || !fails(Trial{got.Script, got.Noise}) {
			t.Errorf("budget %d: made %d runs and counted %d; the result fails: %v", budget, made, got.Runs, fails(Trial{got.Script, got.Noise}))
		}
	}
}

func TestCancellingKeepsTheBestSoFar(t *testing.T) {
	script, fails := flaky(2, 1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p := problemOf(script, fails)
	p.Progress = func(script []model.Step, _ int) {
		if len(script) < 50 {
			cancel()
		}
	}
	got, err := Shrink(ctx, p)
	if !errors.Is(err, context.Canceled) || len(got.Script) >= 50 || len(got.Script) == 3 || !fails(Trial{got.Script, got.Noise}) {
		t.Errorf("got %d steps and %v", len(got.Script), err)
	}
}

func TestPassingScriptIsRefused(t *testing.T) {
	if _, err := Shrink(t.Context(), problemOf(nil, func(Trial) bool { return false })); !errors.Is(err, ErrPasses) {
		t.Errorf("got %v", err)
	}
}

func TestValuesMoveTowardZero(t *testing.T) {
	value := func(name string, v, lo, hi int64) model.Value {
		return model.Value{Name: name, Value: v, Lo: lo, Hi: hi}
	}
	script := []model.Step{model.Action{Values: []model.Value{
		value("size", 900, 0, 1000), value("debt", math.MinInt64, math.MinInt64, math.MaxInt64),
		value("free", 70, 5, 99), value("key", 8, 0, 9), value("key", 8, 0, 9), value("no range", 40, 0, 0),
	}}}
	got := mustShrink(t, problemOf(script, func(trial Trial) bool {
		if len(valuesOf(trial.Script...)) < len(valuesOf(script...)) {
			return false
		}
		v := valuesOf(trial.Script...)
		return v[0].Value >= 17 && v[1].Value <= -3 && v[3].Value == v[4].Value && v[5].Value > 1
	}))
	for i, want := range []int64{17, -3, 5, 0, 0, 2} {
		if v := valuesOf(got.Script...)[i]; v.Value != want {
			t.Errorf("%s = %d, want %d", v.Name, v.Value, want)
		}
	}
}

func TestTimesBecomeEarlyAndRoundButStayReliable(t *testing.T) {
	script := []model.Step{
		model.Draw{Value: model.Value{Name: "n"}},
		model.Action{At: 7_123_456_789, Name: "put"},
		model.Fault{At: 9_987_654_321, Kind: model.Crash, For: 4_567_891_234},
	}
	got := mustShrink(t, problemOf(script, func(trial Trial) bool {
		s := trial.Script
		// With a shorter gap it can still fail, but seldom.
		return len(s) == 3 && s[2].(model.Fault).For > 3*time.Second && (model.TimeOf(s[2])-model.TimeOf(s[1]) > 50*time.Millisecond || roll(trial) < 0.1)
	}))
	if s := got.Script; model.TimeOf(s[0]) != 0 || model.TimeOf(s[1]) != 0 || model.TimeOf(s[2]) != 100*time.Millisecond || s[2].(model.Fault).For != 4*time.Second {
		t.Errorf("got %+v", s)
	}
}

func actions(names ...string) (script []model.Step) {
	for _, name := range names {
		script = append(script, model.Action{Name: name})
	}
	return script
}

func names(script []model.Step) (s string) {
	for _, step := range script {
		name, _ := model.NameOf(step)
		s += name
	}
	return s
}

func TestRacingStepsAreSpacedOut(t *testing.T) {
	got := mustShrink(t, problemOf(actions("a", "b"), func(trial Trial) bool {
		s := trial.Script
		return len(s) == 2 && (model.TimeOf(s[1])-model.TimeOf(s[0]) > 5*time.Millisecond || trial.Noise%4 == 0)
	}))
	if model.TimeOf(got.Script[1]) != 10*time.Millisecond || got.Failed != got.Sampled {
		t.Errorf("got %+v", got)
	}
}

func TestFaultsReadInTheOrderThatMatters(t *testing.T) {
	script := []model.Step{model.Action{At: time.Second, Name: "p"}, model.Action{At: 2 * time.Second, Name: "g"}, model.Fault{At: 3 * time.Second, Kind: "C"}}
	got := mustShrink(t, problemOf(script, func(trial Trial) bool { return names(trial.Script) == "pgC" || names(trial.Script) == "pCg" }))
	if s := got.Script; names(s) != "pCg" || model.TimeOf(s[0]) != 0 || model.TimeOf(s[1]) != time.Millisecond || model.TimeOf(s[2]) != time.Millisecond {
		t.Errorf("got %+v", s)
	}
}

func TestStepsThatMustGoTogether(t *testing.T) {
	script := actions("(", "x", "y", ")")
	got := mustShrink(t, problemOf(script, func(trial Trial) bool { return names(trial.Script) == "(xy)" || names(trial.Script) == "xy" }))
	if names(got.Script) != "xy" {
		t.Errorf("got %q", names(got.Script))
	}
}

func TestNestedStepsGoWithTheirAction(t *testing.T) {
	do := func(name, caller string, depth int) model.Step {
		return model.Action{Name: name, Lane: model.Lane{Caller: caller, Depth: depth}}
	}
	script := []model.Step{
		do("A", "", 0), do("b", "", 1), model.Fault{Kind: "F"}, do("l", "other", 1),
		do("c", "", 2), do("d", "", 1), do("E", "", 0), do("g", "", 1),
	}
	for remove, want := range map[int]string{0: "FlEg", 1: "AFldEg", 2: "AblcdEg", 6: "AbFlcd"} {
		if got := names(without(script, func(i int) bool { return i == remove })); got != want {
			t.Errorf("without %s: got %s, want %s", names(script[remove:remove+1]), got, want)
		}
	}
}

func TestExecutedStepsFillInTheScript(t *testing.T) {
	ran := model.Action{At: 5, Name: "put", Values: []model.Value{{Name: "key", Value: 1, Lo: 1, Hi: 3}}}
	struck := model.Fault{Kind: model.Crash, Note: "why", Damage: []model.Damage{{Path: "/f"}}}
	got := mustShrink(t, Problem{
		Script: append(actions("put", "never", "never"), model.Fault{Kind: model.Crash}),
		Budget: 2,
		Run: func(context.Context, []Trial) ([]Outcome, error) {
			return []Outcome{{Fails: true, Executed: []model.Step{ran, model.Wait{}, struck}}}, nil
		},
	})
	ran.At = 0
	if !reflect.DeepEqual(got.Script, []model.Step{ran, struck}) {
		t.Errorf("got %+v", got.Script)
	}
}

func TestExceptionsBecomeFewAndSimple(t *testing.T) {
	needed := model.Position{Point: 7}
	list := []Exception{
		model.Switch{Goroutine: "a", Position: model.Position{Point: 3}},
		model.Switch{Goroutine: "a", Position: needed, Lag: time.Millisecond, Next: "b"},
		model.Switch{Goroutine: "b", Position: model.Position{Point: 9}},
	}
	got, err := Exceptions(t.Context(), ProblemOf[Exception]{Script: list, Budget: 100, Run: func(_ context.Context, trials []TrialOf[Exception]) (outcomes []Outcome, _ error) {
		for _, trial := range trials {
			fails := slices.ContainsFunc(trial.Script, func(x Exception) bool { return x.(model.Switch).Position == needed })
			outcomes = append(outcomes, Outcome{Fails: fails, Executed: []Step{model.Draw{}}})
		}
		return outcomes, nil
	}})
	if want := []Exception{model.Switch{Goroutine: "a", Position: needed}}; err != nil || !slices.Equal(got.Script, want) {
		t.Errorf("got %+v, %v", got.Script, err)
	}
}

func TestAFaultKeepsItsPlaceOnlyIfThatMatters(t *testing.T) {
	script := []model.Step{model.Fault{Kind: model.Kill, Place: "needed"}, model.Fault{Kind: model.Crash, Place: "spare"}}
	got := mustShrink(t, problemOf(script, func(trial Trial) bool {
		first, _ := append(trial.Script, nil)[0].(model.Fault)
		return first.Place == "needed" && names(trial.Script) == "killcrash"
	}))
	if last, _ := got.Script[1].(model.Fault); last.Place != "" {
		t.Errorf("got %+v", got.Script)
	}
}
