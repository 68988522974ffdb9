package runner

import (
	"reflect"
	"testing"

	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

func TestOnlyBranchesOfOneRunAreGrouped(t *testing.T) {
	branch := func(test string, seed, draws uint64) wire.Request {
		return wire.Request{Test: test, Scenario: model.Scenario{Noise: model.Recipe{{Seed: seed}}.Branch(draws, 99)}}
	}
	requests := []wire.Request{
		branch("T", 1, 0), branch("T", 1, 30), branch("T", 2, 20), branch("T", 1, 10), branch("U", 1, 5), branch("T", 1, 20), branch("T", 1, 0),
	}
	if got, want := byTrunk(requests, 2), [][]int{{3, 5}, {0}, {6}, {1}, {2}, {4}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
