package shrink

import (
	"context"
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
		script[i] = model.Step{At: at, Name: string(rune('a' + r.IntN(6))), Values: []model.Value{{Name: "v", Value: r.Int64N(10), Hi: 9}}}
		if r.IntN(5) == 0 {
			script[i].Kind, script[i].For = model.Fault, time.Duration(1+r.Int64N(int64(time.Second)))
		}
	}
	return script
}

// plant renames n random steps, and returns a predicate that wants them all.
func plant(r *rand.Rand, script []model.Step, n int) func([]model.Step) bool {
	for _, i := range r.Perm(len(script))[:n] {
		script[i].Name = "planted"
	}
	return func(script []model.Step) bool {
		return len(without(script, func(i int) bool { return script[i].Name != "planted" })) == n
	}
}

// roll is a number in [0, 1) that any change to the trial draws afresh: the worst case for a shrinker.
func roll(trial Trial) float64 {
	seed := digestOf(trial.Script)
	for i := range 8 {
		seed[i] ^= byte(trial.Noise >> (8 * i))
	}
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
			for _, v := range valuesOf(script) {
				n += v.Value
			}
			return n
		}
		modulus := 1 + r.Int64N(4)
		want := sum(script) % modulus
		fails := func(trial Trial) bool { return present(trial.Script) && sum(trial.Script)%modulus == want }
		before := digestOf(script)

		got := mustShrink(t, problemOf(script, fails))
		if !fails(got.Trial) || len(got.Script) > len(script) || sum(got.Script) > sum(script) {
			t.Fatalf("seed %d: the result passes or is larger: %+v", seed, got.Script)
		}
		for i := range got.Script {
			if fails(Trial{Script: slices.Delete(slices.Clone(got.Script), i, i+1)}) {
				t.Fatalf("seed %d: step %d of %+v can go", seed, i, got.Script)
			}
		}
		if !slices.IsSortedFunc(got.Script, func(a, b model.Step) int { return int(a.At - b.At) }) {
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
			if !fails(got.Trial) {
				t.Fatalf("rate %v, seed %d: the result passes under its own noise", c.rate, seed)
			}
			if got.Sampled != finalSample || math.Abs(float64(got.Failed)/finalSample-c.rate) > 0.25 {
				t.Errorf("rate %v, seed %d: measured %d of %d", c.rate, seed, got.Failed, got.Sampled)
			}
			if runs = append(runs, got.Runs); len(got.Script) == 3 {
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
		if got := mustShrink(t, p); got.Runs != made || made != budget || !fails(got.Trial) {
			t.Errorf("budget %d: made %d runs and counted %d; the result fails: %v", budget, made, got.Runs, fails(got.Trial))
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
	if !errors.Is(err, context.Canceled) || len(got.Script) >= 50 || len(got.Script) == 3 || !fails(got.Trial) {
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
	script := []model.Step{{Values: []model.Value{
		value("size", 900, 0, 1000), value("debt", math.MinInt64, math.MinInt64, math.MaxInt64),
		value("free", 70, 5, 99), value("key", 8, 0, 9), value("key", 8, 0, 9), value("no range", 40, 0, 0),
	}}}
	got := mustShrink(t, problemOf(script, func(trial Trial) bool {
		if len(trial.Script) == 0 || len(trial.Script[0].Values) < len(script[0].Values) {
			return false
		}
		v := trial.Script[0].Values
		return v[0].Value >= 17 && v[1].Value <= -3 && v[3].Value == v[4].Value && v[5].Value > 1
	}))
	for i, want := range []int64{17, -3, 5, 0, 0, 2} {
		if v := got.Script[0].Values[i]; v.Value != want {
			t.Errorf("%s = %d, want %d", v.Name, v.Value, want)
		}
	}
}

func TestTimesBecomeEarlyAndRoundButStayReliable(t *testing.T) {
	script := []model.Step{
		{Kind: model.Draw, Values: []model.Value{{Name: "n"}}},
		{At: 7_123_456_789, Name: "put"},
		{At: 9_987_654_321, Kind: model.Fault, Name: "crash", For: 4_567_891_234},
	}
	got := mustShrink(t, problemOf(script, func(trial Trial) bool {
		s := trial.Script
		// With a shorter gap it can still fail, but seldom.
		return len(s) == 3 && s[2].For > 3*time.Second && (s[2].At-s[1].At > 50*time.Millisecond || roll(trial) < 0.1)
	}))
	if s := got.Script; s[0].At != 0 || s[1].At != 0 || s[2].At != 100*time.Millisecond || s[2].For != 4*time.Second {
		t.Errorf("got %+v", s)
	}
}

func names(script []model.Step) (s string) {
	for _, step := range script {
		s += step.Name
	}
	return s
}

func TestRacingStepsAreSpacedOut(t *testing.T) {
	got := mustShrink(t, problemOf([]model.Step{{Name: "a"}, {Name: "b"}}, func(trial Trial) bool {
		s := trial.Script
		return len(s) == 2 && (s[1].At-s[0].At > 5*time.Millisecond || trial.Noise%4 == 0)
	}))
	if got.Script[1].At != 10*time.Millisecond || got.Failed != got.Sampled {
		t.Errorf("got %+v", got)
	}
}

func TestFaultsReadInTheOrderThatMatters(t *testing.T) {
	script := []model.Step{{At: time.Second, Name: "p"}, {At: 2 * time.Second, Name: "g"}, {At: 3 * time.Second, Kind: model.Fault, Name: "C"}}
	got := mustShrink(t, problemOf(script, func(trial Trial) bool { return names(trial.Script) == "pgC" || names(trial.Script) == "pCg" }))
	if s := got.Script; names(s) != "pCg" || s[0].At != 0 || s[1].At != time.Millisecond || s[2].At != time.Millisecond {
		t.Errorf("got %+v", s)
	}
}

func TestStepsThatMustGoTogether(t *testing.T) {
	script := []model.Step{{Name: "("}, {Name: "x"}, {Name: "y"}, {Name: ")"}}
	got := mustShrink(t, problemOf(script, func(trial Trial) bool { return names(trial.Script) == "(xy)" || names(trial.Script) == "xy" }))
	if names(got.Script) != "xy" {
		t.Errorf("got %q", names(got.Script))
	}
}

func TestNestedStepsGoWithTheirAction(t *testing.T) {
	script := []model.Step{
		{Name: "A"}, {Name: "b", Depth: 1}, {Name: "F", Kind: model.Fault}, {Name: "l", Lane: "other", Depth: 1},
		{Name: "c", Depth: 2}, {Name: "d", Depth: 1}, {Name: "E"}, {Name: "g", Depth: 1},
	}
	for remove, want := range map[int]string{0: "FlEg", 1: "AFldEg", 2: "AblcdEg", 6: "AbFlcd"} {
		if got := names(without(script, func(i int) bool { return i == remove })); got != want {
			t.Errorf("without %s: got %s, want %s", script[remove].Name, got, want)
		}
	}
}

func TestExecutedStepsFillInTheScript(t *testing.T) {
	ran := model.Step{At: 5, Name: "put", Values: []model.Value{{Name: "key", Value: 1, Lo: 1, Hi: 3}}, Note: "why"}
	got := mustShrink(t, Problem{
		Script: []model.Step{{Name: "put"}, {Name: "never"}, {Name: "never"}},
		Budget: 2,
		Run: func(context.Context, []Trial) ([]Outcome, error) {
			return []Outcome{{Fails: true, Executed: []model.Step{ran, {Kind: model.Wait}}}}, nil
		},
	})
	if ran.At = 0; !reflect.DeepEqual(got.Script, []model.Step{ran}) {
		t.Errorf("got %+v", got.Script)
	}
}

func ExampleShrink() {
	var script []model.Step
	for _, name := range []string{"get", "open", "get", "close", "get", "close", "get"} {
		script = append(script, model.Step{Name: name})
	}
	closedTwice := func(script []model.Step) bool {
		return len(slices.DeleteFunc(slices.Clone(script), func(s model.Step) bool { return s.Name != "close" })) > 1
	}
	result, _ := Shrink(context.Background(), Problem{
		Script: script,
		Budget: 500,
		Run: func(_ context.Context, trials []Trial) (outcomes []Outcome, _ error) {
			for _, trial := range trials {
				outcomes = append(outcomes, Outcome{Fails: closedTwice(trial.Script)})
			}
			return outcomes, nil
		},
	})
	for _, step := range result.Script {
		fmt.Println(step.Name)
	}
	// Output:
	// close
	// close
}
