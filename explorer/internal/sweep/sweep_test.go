package sweep

import (
	"context"
	"reflect"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/runner/runnertest"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// sweepOf sweeps two tests over 200 seeds, with workers whose speed varies.
func sweepOf(ctx context.Context, o Options, run func(seed uint64) wire.Result) ([]*result.Test, error) {
	o.Seeds = FirstSeeds(200)
	o.Log = zap.NewNop()
	o.NoShrink = true
	o.Start = runnertest.Starter(func(_ runner.Spec, r wire.Request) wire.Result {
		seed := r.Noise[0].Seed
		if seed%50 == 0 {
			time.Sleep(2 * time.Millisecond)
		}
		outcome := run(seed)
		outcome.Fingerprint = seed
		return outcome
	})
	binary := runnertest.Binary()
	return Run(ctx, []plan.Target{{Binary: binary, Test: "TestA"}, {Binary: binary, Test: "TestB"}}, o)
}

// failsFrom fails on every tenth seed from the first on.
func failsFrom(first uint64, kind model.Kind) func(uint64) wire.Result {
	return func(seed uint64) wire.Result {
		if seed < first || seed%10 != 0 {
			return wire.Result{}
		}
		return wire.Result{Failures: []model.Failure{{Kind: kind}}}
	}
}

func TestResultsAreTheSameForAnyNumberOfWorkers(t *testing.T) {
	var first []*result.Test
	for _, workers := range []int{0, 1, 8} {
		tests, err := sweepOf(t.Context(), Options{Workers: workers}, failsFrom(50, model.Assertion))
		if err != nil || len(tests) != 2 || tests[0].Name != "TestA" || len(tests[0].Failures) != 1 {
			t.Fatalf("%d workers: got %v, %v", workers, tests, err)
		}
		if f := tests[0].Failures[0]; f.FirstRun != 51 || f.Count != 15 {
			t.Errorf("%d workers: got %+v", workers, f.Record)
		}
		if first == nil {
			first = tests
		}
		if !reflect.DeepEqual(tests, first) {
			t.Errorf("%d workers gave other results than one", workers)
		}
	}
}

func TestEarlyStops(t *testing.T) {
	broken := func(uint64) wire.Result { return wire.Result{Error: "broken"} }
	for _, c := range []struct {
		failFast    bool
		run         func(uint64) wire.Result
		tests, runs int
		why         string
	}{
		{true, failsFrom(50, model.Assertion), 1, 51, "--fail-fast"},
		{false, failsFrom(50, model.Hang), 2, 71, "3 runs hung or spun"},
		{false, func(uint64) wire.Result { return failsFrom(0, model.Timeout)(0) }, 2, 25, "25 runs went on until they reached a bound"},
		{false, broken, 2, 0, "it could not run"},
	} {
		tests, err := sweepOf(t.Context(), Options{Workers: 8, FailFast: c.failFast}, c.run)
		if err != nil || len(tests) != c.tests {
			t.Fatalf("%s: got %d tests, %v", c.why, len(tests), err)
		}
		if tests[0].Runs != c.runs || tests[0].Stopped != c.why {
			t.Errorf("%s: stopped after %d runs: %s", c.why, tests[0].Runs, tests[0].Stopped)
		}
	}
}

func TestATestThatGotNoTimeSaysSo(t *testing.T) {
	o := Options{Seeds: EndlessSeeds(), For: time.Second, Planned: time.Second, Log: zap.NewNop()}
	o.Start = runnertest.Starter(func(runner.Spec, wire.Request) wire.Result { return wire.Result{} })
	tests, err := Run(t.Context(), []plan.Target{{Binary: runnertest.Binary(), Test: "TestA"}}, o)
	if err != nil || tests[0].Stopped != "its share of --for was used up" {
		t.Errorf("got %+v and %v", tests[0], err)
	}
}
