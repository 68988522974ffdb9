package shrink

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// A run may have stumbled on a failure by a long way round, and no cut of that leads to the short way. So where a script
// stays long or unreliable, short ones are made up from the run's own faults and actions. One that fails at its first
// try is likely to fail often.

const (
	// maxImprovised bounds the scripts that are made up, and maxImprovisedSteps their length.
	maxImprovised      = 1000
	maxImprovisedSteps = 4
	// longFault outlasts most elections and leases.
	longFault = 5 * time.Second
)

// improvise tells whether it found a better script.
func (s passes) improvise() (found bool) {
	stock := stockOf(s.original)
	if len(stock.faults) == 0 || len(stock.actions) == 0 || model.CountSteps(s.best.Script) < 2 {
		return false
	}
	if s.estimateRate(); !s.wantsAnotherWay() {
		return false
	}
	if _, ranks := s.observe(); len(ranks) == 0 && model.CountSteps(s.best.Script) <= maxImprovisedSteps {
		return false // it is short, and its nodes have no roles, so tuning has tried what there is
	}
	stock.start = s.opening()
	stock.untimed = untimed(s.best.Script)
	for made := 0; made < maxImprovised && !s.stopped() && s.wantsAnotherWay(); made += batchSize {
		trials := s.underFreshNoise(nil, batchSize)
		for i := range trials {
			trials[i].Script = stock.script(2 + stock.IntN(min(maxImprovisedSteps, model.CountSteps(s.best.Script)+1)-1))
		}
		for i, outcome := range s.run(trials) {
			found = outcome.Fails && s.adoptIfBetter(trials[i], outcome.Executed) || found
		}
	}
	return found
}

func (s passes) wantsAnotherWay() bool {
	return s.rate < reliableRate || model.CountSteps(s.best.Script) > readable
}

// adoptIfBetter takes a failing script that is shorter and no less reliable, or else clearly more reliable.
func (s passes) adoptIfBetter(trial Trial, executed []Step) bool {
	wanted := s.rate + 0.2
	switch steps := model.CountSteps(s.best.Script); {
	case steps > readable:
		wanted = 0
	case model.CountSteps(trial.Script) < steps:
		wanted = s.rate
	case model.CountSteps(trial.Script) > steps:
		wanted = max(wanted, reliableRate)
	}
	c := &contender{failing: trial, executed: executed}
	for c.runs < rateSample {
		if s.race([]*contender{c}, batchSize); s.stopped() || c.rate() < wanted {
			return false
		}
	}
	s.best, s.executed = c.failing, c.executed
	s.rate, s.rated = float64(c.failed+1)/float64(c.runs+1), digestOf(s.best.Script)
	return true
}

// A stock holds what a run did, with the actions grouped by name.
type stock struct {
	*rand.Rand
	faults  []model.Fault
	actions [][]model.Action
	// untimed goes into every script, and start is the earliest time for a step.
	untimed []Step
	start   time.Duration
}

func stockOf(script []Step) stock {
	k := stock{Rand: rand.New(rand.NewPCG(0, 0))}
	for _, step := range script {
		switch step := step.(type) {
		case model.Fault:
			k.faults = append(k.faults, step)
		case model.Action:
			i := slices.IndexFunc(k.actions, func(group []model.Action) bool { return group[0].Name == step.Name })
			switch {
			case step.Depth > 0:
			case i < 0:
				k.actions = append(k.actions, []model.Action{step})
			default:
				k.actions[i] = append(k.actions[i], step)
			}
		}
	}
	return k
}

// script returns one or two faults in a row, and actions before, at the start of, amid or after them.
func (k stock) script(steps int) []Step {
	var script []Step
	at := k.start + settle
	moments := []time.Duration{at - settle}
	for range 1 + bit(steps > 2 && k.IntN(3) == 0) {
		fault := k.fault(at)
		script = append(script, fault)
		moments = append(moments, at+time.Millisecond, at+time.Millisecond, at+(fault.For/2).Truncate(time.Millisecond))
		at += fault.For
	}
	moments = append(moments, at+settle)
	for len(script) < steps {
		action := pick(k, pick(k, k.actions))
		action.At = pick(k, moments)
		script = append(script, pick(k, []Step{action, withLeastValues(action), withLargestValues([]Step{action})[0]}))
	}
	return lasting(slices.Concat(k.untimed, inOrder(everyCrash(script, allDamage))), at+waitMargin)
}

func (k stock) fault(at time.Duration) model.Fault {
	fault := pick(k, k.faults)
	fault.At = at
	if !fault.ForIsSet {
		fault.For = pick(k, []time.Duration{fault.For, longFault, 2 * longFault})
	}
	fault.Set(model.Busiest, pick(k, []int64{1, 1, 2, 3}))
	return fault
}

func pick[T any](k stock, choices []T) T { return choices[k.IntN(len(choices))] }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
