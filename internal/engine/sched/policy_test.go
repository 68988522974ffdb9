package sched

import (
	"testing"

	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

func TestHarshSchedulesPreemptOftenOrGoByPriority(t *testing.T) {
	for _, harsh := range []bool{false, true} {
		between := 0
		for seed := range uint64(100) {
			request := &wire.Request{Scenario: model.Scenario{Noise: model.Recipe{{Seed: seed, Harsh: harsh}}}}
			draws := new(draw.Source)
			draws.Follow(request.Noise)
			if p := drawPolicy(draws, PlanOf(request, nil).Harsh); p.picking != byPriority && (p.preemptEvery == 0 || p.preemptEvery > 4) {
				between++
			}
		}
		if (between == 0) != harsh {
			t.Errorf("harsh is %v, and %d schedules seldom preempt", harsh, between)
		}
	}
}
