package triage

import (
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/runner/runnertest"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/model/setting"
	"github.com/seedsweep/seedsweep/internal/wire"
)

var (
	passed = wire.Result{}
	lost   = failing("lost")
)

func failing(name string) wire.Result {
	return wire.Result{Failures: []model.Failure{{Kind: model.Assertion, Name: name, Message: name + " a write"}}}
}

func poolOf(run func(runner.Spec, wire.Request) wire.Result) *runner.Pool {
	return runnertest.Starter(run).Pool(runnertest.Binary(), setting.Inputs{}, 1)
}

func triageOf(test *result.Test, run func(runner.Spec, wire.Request) wire.Result, expect ...string) *Triage {
	target := plan.Target{Binary: runnertest.Binary(), Test: "TestFake", Expect: expect}
	return New(target, test, poolOf(run), Options{Log: zap.NewNop(), Progress: func(string) {}})
}

// take does with a run what a sweep does, and tells whether it fails the sweep.
func take(t *testing.T, triage *Triage, run wire.Result, rerun *wire.Result) bool {
	t.Helper()
	request := wire.Request{Test: "TestFake", Scenario: model.FromSeed(uint64(triage.test.Runs))}
	examined, err := triage.Examine(t.Context(), request, run, rerun)
	if err != nil {
		t.Fatal(err)
	}
	triage.test.Runs++
	return triage.Count(examined, true)
}

func only(t *testing.T, test *result.Test) *result.Finding {
	t.Helper()
	if len(test.Failures) != 1 {
		t.Fatalf("got %d findings, want one", len(test.Failures))
	}
	return test.Failures[0]
}

func TestFailureIsConfirmedOnceInAFreshProcess(t *testing.T) {
	var forked []bool
	replay := func(spec runner.Spec, _ wire.Request) wire.Result {
		forked = append(forked, spec.Fork)
		return lost
	}
	test := new(result.Test)
	triage := triageOf(test, replay)
	if take(t, triage, passed, nil) || !take(t, triage, lost, nil) {
		t.Error("only the second run should fail the sweep")
	}
	resumed := triageOf(test, replay)
	resumed.Restore(triage.State())
	take(t, resumed, lost, nil)
	if f := only(t, test); f.Name != "lost" || f.Count != 2 || f.FirstRun != 2 || f.Recipe[0].Seed != 1 {
		t.Errorf("got %+v", f.Record)
	}
	if !slices.Equal(forked, []bool{false}) {
		t.Errorf("want one replay that is not forked, got %v", forked)
	}
}

func TestExpectedFailureFailsNothing(t *testing.T) {
	test := &result.Test{Status: result.Failed}
	triage := triageOf(test, func(runner.Spec, wire.Request) wire.Result { return lost }, "lost", "stale")
	fails := take(t, triage, lost, nil)
	triage.Conclude()
	if fails || !only(t, test).Expected || !slices.Equal(test.Missing, []string{"stale"}) {
		t.Errorf("fails is %v, and %q are missing", fails, test.Missing)
	}
}

func TestRunsThatDoNotRepeatAreOneNondeterminism(t *testing.T) {
	test := new(result.Test)
	triage := triageOf(test, func(runner.Spec, wire.Request) wire.Result { return passed }, "lost")
	other := wire.Result{Summary: wire.Summary{Fingerprint: 1}}
	if !take(t, triage, lost, nil) || !take(t, triage, passed, &other) {
		t.Error("nothing excuses nondeterminism")
	}
	if f := only(t, test); f.Kind != model.Nondeterminism || f.Count != 2 {
		t.Errorf("got %+v", f.Record)
	}
}

func TestRetryVerdicts(t *testing.T) {
	const ownSeed = 7
	for _, c := range []struct {
		// own is the reproducer's own run, steps a run of its steps under other noise, and seeds one of the whole test.
		own, steps, seeds wire.Result
		verdict           Verdict
		exact             bool
		text              string
	}{
		{lost, passed, passed, StillFails, true, "still fails"},
		{passed, lost, passed, StillFails, false, "though not in its own"},
		{passed, passed, lost, StillFails, false, "the bug is still there"},
		{passed, failing("stale"), passed, FailsOtherwise, false, "in another way"},
		{passed, passed, failing("stale"), Undecided, true, "in another way"},
		{wire.Result{Skipped: true}, passed, passed, Undecided, true, "skipped itself"},
		{wire.Result{Unused: []string{"x"}}, wire.Result{Unused: []string{"x"}}, passed, Undecided, true, "never used: x"},
		{passed, passed, passed, Gone, true, "the bug is gone"},
	} {
		pool := poolOf(func(_ runner.Spec, r wire.Request) wire.Result {
			switch {
			case !r.Scripted:
				return c.seeds
			case r.Noise[0].Seed != ownSeed:
				return c.steps
			}
			return c.own
		})
		r := &corpus.Reproducer{Kind: model.Assertion, Name: "lost", Scenario: model.FromSeed(ownSeed), Found: corpus.Rate{Failed: 50, Runs: 100}}
		r.Scripted = true
		got, err := Retry{Pool: pool, Reproducer: r}.Run(t.Context())
		if err != nil || got.Verdict != c.verdict || got.Exact != c.exact || !strings.Contains(got.Text, c.text) {
			t.Errorf("want %q, got verdict %d, exact %v, %q, %v", c.text, got.Verdict, got.Exact, got.Text, err)
		}
	}
}

func TestHoldsOfOneFunctionMoveTogether(t *testing.T) {
	var r wire.Request
	r.Holds = []model.Hold{{Place: "kv.Put+1"}, {Place: "kv.Get+1"}, {Place: "kv.Put+4"}}
	want := []model.Hold{{Place: "kv.Put+3"}, {Place: "kv.Get+1"}, {Place: "kv.Put+6"}}
	if got := moveHolds(r, 0, place{"kv.Put", 3}).Holds; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
