package sweep

import (
	"context"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/runner/runnertest"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// failingWithSteps returns a sweep of two tests, every run of which fails after one action.
func failingWithSteps(t *testing.T) ([]plan.Target, Options) {
	o := Options{Seeds: FirstSeeds(10), Log: zap.NewNop(), NoShrink: true, Store: &corpus.Store{Dir: t.TempDir()}}
	o.Start = runnertest.Starter(func(runner.Spec, wire.Request) wire.Result {
		return wire.Result{Failures: []model.Failure{{Kind: model.Assertion}}, Script: []model.Step{model.Action{Name: "put"}}}
	})
	binary := runnertest.Binary()
	return []plan.Target{{Binary: binary, Test: "TestA"}, {Binary: binary, Test: "TestB"}}, o
}

func checkSteps(t *testing.T, tests []*result.Test) {
	t.Helper()
	if len(tests) != 2 {
		t.Fatalf("got %d tests", len(tests))
	}
	for _, test := range tests {
		if len(test.Failures) != 1 || !strings.Contains(test.Failures[0].Reproducer.Body(), "do put") {
			t.Errorf("%s has lost its failure's steps: %+v", test.Name, test)
		}
	}
}

func TestShardWithStepsMerges(t *testing.T) {
	targets, o := failingWithSteps(t)
	o.Shard = result.Shard{Index: 1, Of: 1}
	tests, err := Run(t.Context(), targets, o)
	if err != nil {
		t.Fatal(err)
	}
	if err := corpus.WriteSweep(ShardPath(*o.Store, o.Shard), Summarize(targets, o, tests)); err != nil {
		t.Fatal(err)
	}
	whole, err := Merge([]string{o.Store.Dir}, corpus.Store{Dir: t.TempDir()}, false)
	if err != nil {
		t.Fatal(err)
	}
	checkSteps(t, whole.Tests)
}

func TestSweepWithStepsResumes(t *testing.T) {
	targets, o := failingWithSteps(t)
	var news string
	o.Tell = func(text string) { news += text + "\n" }
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	o.Done = func(test *result.Test) {
		if test.Name == "TestA" {
			time.Sleep(checkpointEvery) // so that a checkpoint is due
		} else {
			interrupt()
		}
	}
	if _, err := Run(ctx, targets, o); err == nil {
		t.Fatal("the sweep was not interrupted")
	}
	o.Done = nil
	tests, err := Run(t.Context(), targets, o)
	if err != nil || !strings.HasPrefix(news, "resuming") || strings.Contains(news, "after 0 runs") {
		t.Fatalf("got %v, after the news:\n%s", err, news)
	}
	checkSteps(t, tests)
}

func TestGuidedSearchResumes(t *testing.T) {
	targets := []plan.Target{{Binary: runnertest.Binary(), Test: "TestA"}}
	runs, onRun := 0, func() {}
	o := Options{Seeds: FirstSeeds(5), Guided: 150, Log: zap.NewNop(), Store: &corpus.Store{Dir: t.TempDir()}}
	o.Start = runnertest.Starter(func(_ runner.Spec, r wire.Request) (run wire.Result) {
		runs++
		onRun()
		run.Fingerprint = r.Noise[0].Seed
		return run
	})
	want, err := Run(t.Context(), targets, o)
	if err != nil {
		t.Fatal(err)
	}

	runs, o.Store = 0, &corpus.Store{Dir: t.TempDir()}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	onRun = func() {
		switch runs {
		case 60:
			time.Sleep(checkpointEvery) // so that a checkpoint is due
		case 100:
			interrupt()
		}
	}
	if _, err := Run(ctx, targets, o); err == nil {
		t.Fatal("the sweep was not interrupted")
	}
	runs, onRun = 0, func() {}
	got, err := Run(t.Context(), targets, o)
	if err != nil || runs > want[0].Runs-60 || got[0].Runs != want[0].Runs || got[0].Digest != want[0].Digest {
		t.Errorf("after %d more runs: got %+v and %v, want %+v", runs, got[0], err, want[0])
	}
}
