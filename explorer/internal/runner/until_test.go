package runner_test

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/runner/runnertest"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/model/setting"
	"github.com/seedsweep/seedsweep/internal/wire"
)

func TestRunsThatEndedInTimeAreKept(t *testing.T) {
	runs := 0
	pool := runnertest.Starter(func(_ runner.Spec, r wire.Request) (result wire.Result) {
		runs++
		result.Fingerprint = r.Noise[0].Seed
		return result
	}).Pool(runnertest.Binary(), setting.Inputs{}, 1)
	var requests []wire.Request
	for seed := range uint64(10) {
		requests = append(requests, wire.Request{Scenario: model.FromSeed(seed)})
	}
	results, err := pool.RunUntil(t.Context(), requests, func() bool { return runs == 4 })
	if err != nil || runs != 4 || len(results) != 4 || results[3].Fingerprint != 3 {
		t.Errorf("%d runs gave %d results, and %v", runs, len(results), err)
	}
}
