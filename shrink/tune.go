package shrink

import (
	"cmp"
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// Cutting a script down keeps any change that fails once, so it leaves faults barely long enough and barely in
// time. Tuning gives them room again, or ties them to what they must interrupt.

const (
	// goodRate needs no tuning.
	goodRate = 0.92
	// fairRate is enough to confirm a fix with. Below it, a script may get a step more for a better one.
	fairRate = 0.8
	// reliableRate is what a report calls reliable.
	reliableRate = 0.75
	// maxTuneLines is the longest script that is tuned, and maxTunings how many changes it may get.
	maxTuneLines = 16
	maxTunings   = 6
	// A fault is tied to one of so many first disk operations or packets.
	maxDiskTie = 8
	maxSendTie = 3
)

// tune changes the times and strengths of a script's steps, for as long as that makes it fail clearly more often.
func (s passes) tune() {
	if len(s.best.Script) > maxTuneLines || !slices.ContainsFunc(s.best.Script, model.Timed) {
		return
	}
	s.estimateRate()
	if s.rate > 0.5 && s.rate < 1 { // near the goal, a small sample may be wrong about being there
		failed, sampled := s.sample(rateSample)
		s.rate = (s.rate*rateSample + float64(failed)) / float64(rateSample+sampled)
	}
	for n := 0; n < maxTunings && s.rate < s.wantedRate() && s.tuneOnce(); n++ {
		s.removeReliably()
	}
	s.dropRanks()
	s.nameTheStruck()
}

// wantedRate is lower for a script without faults, which has only its gaps to tune.
func (s passes) wantedRate() float64 {
	if slices.ContainsFunc(s.best.Script, is[model.Fault]) {
		return goodRate
	}
	return fairRate
}

// tuneOnce tries what the failing run suggests before it guesses.
func (s passes) tuneOnce() bool {
	observed := s.observedTunings()
	for _, joint := range s.jointScenes() {
		if model.CountSteps(joint) <= model.CountSteps(s.best.Script)+1 {
			observed = append(observed, joint)
		}
	}
	if s.rate >= fairRate {
		observed = slices.DeleteFunc(observed, func(script []Step) bool { return model.CountSteps(script) > model.CountSteps(s.best.Script) })
	}
	return s.adoptSturdiest(observed) || s.adoptSturdiest(s.tunings(s.best.Script))
}

// nameTheStruck looks for noise under which the faults that pick their nodes pick those that they name.
func (s passes) nameTheStruck() {
	picks := func(step Step) bool {
		fault, _ := step.(model.Fault)
		return fault.Parameters[model.Busiest].Given
	}
	if !slices.ContainsFunc(s.best.Script, picks) || struckAsNamed(s.best.Script, s.executed) {
		return
	}
	c := &contender{failing: s.best, executed: s.executed}
	s.race([]*contender{c}, batchSize)
	s.best, s.executed = c.failing, c.executed
}

// renewNotes has each place say where it is, and each piece of damage what it did in the best script's run, if anything.
func (s passes) renewNotes() {
	for i, step := range s.best.Script {
		fault, _ := step.(model.Fault)
		for _, done := range s.executed {
			if twin, _ := done.(model.Fault); fault.Place != "" && twin.Place == fault.Place {
				fault.Note = twin.Note
				s.best.Script = replaced(s.best.Script, i, Step(fault))
			}
		}
	}
	var done []model.Damage
	for _, step := range s.executed {
		done = append(done, model.DamageOf(step)...)
	}
	s.best.Script = everyCrash(s.best.Script, func(crash model.Fault) []model.Damage {
		damage := slices.Clone(crash.Damage)
		for i, d := range damage {
			if j := slices.IndexFunc(done, func(twin model.Damage) bool { return twin.Node == d.Node && twin.Kind == d.Kind && twin.Path == d.Path }); j >= 0 {
				damage[i].Note = done[j].Note
				done = slices.Delete(done, j, j+1)
			}
		}
		return damage
	})
}

// A contender is a candidate, and how it has done under fresh noise.
type contender struct {
	failed, runs int
	// failing is the candidate under the last noise that it failed with.
	failing  Trial
	executed []Step
}

// adoptSturdiest runs every candidate a few times, and ever fewer of the best ever more often. The winner is then
// judged on runs of its own, since it has won partly by luck.
func (s passes) adoptSturdiest(candidates [][]Step) bool {
	var field []*contender
	for _, script := range candidates {
		field = append(field, &contender{failing: Trial{Script: script}})
	}
	first := min(max(s.affordable()/(3*max(1, len(field))), 1), 2)
	wanted := s.rate + min(0.15, (1-s.rate)/3)
	for _, round := range []struct{ runs, survivors int }{{first, 10}, {3, 3}, {8, 1}} {
		s.race(field, round.runs)
		slices.SortStableFunc(field, func(a, b *contender) int { return cmp.Compare(b.failed, a.failed) })
		field = slices.DeleteFunc(field[:min(len(field), round.survivors)], func(c *contender) bool { return c.failed == 0 || c.rate() < s.rate })
	}
	if len(field) == 0 || field[0].rate() < wanted {
		return false
	}
	winner := &contender{failing: field[0].failing}
	for range 2 { // a second sample guards against luck, if there are runs to spare
		s.race([]*contender{winner}, rateSample)
		if winner.runs < rateSample || winner.rate() < wanted {
			return false
		}
		if s.affordable() < 8*rateSample {
			break
		}
	}
	s.best, s.executed = winner.failing, winner.executed
	s.rate, s.rated = winner.rate(), digestOf(s.best.Script)
	return true
}

func (c *contender) rate() float64 { return float64(c.failed) / float64(c.runs) }

// race runs each contender under the same fresh noises.
func (s passes) race(field []*contender, runs int) {
	var trials []Trial
	for range runs {
		noise := s.freshNoise()
		for _, c := range field {
			trials = append(trials, Trial{Script: c.failing.Script, Noise: noise})
		}
	}
	for from := 0; from < len(trials); from += batchSize {
		for i, outcome := range s.run(trials[from:min(len(trials), from+batchSize)]) {
			c := field[(from+i)%len(field)]
			c.runs++
			if outcome.Fails {
				c.failed++
				if c.executed == nil || !struckAsNamed(c.failing.Script, c.executed) {
					c.failing, c.executed = trials[from+i], outcome.Executed
				}
			}
		}
	}
}

// struckAsNamed tells whether a run's faults were on the nodes that its script names. A reader expects that.
func struckAsNamed(script, executed []Step) bool {
	return !slices.ContainsFunc(executed, func(step Step) bool {
		return is[model.Fault](step) && !slices.ContainsFunc(script, func(twin Step) bool { return identity(twin) == identity(step) })
	})
}

// removeReliably removes the steps that a sturdier script can do without.
func (s passes) removeReliably() {
	for i := len(s.best.Script) - 1; i >= 0; i-- {
		if s.tryAsReliable(Without(s.best.Script, i)) {
			s.estimateRate()
		}
	}
}

// tunings returns each change that might make a script sturdier. Those to the whole script come first, in case the
// budget does not reach the others.
func (s passes) tunings(script []Step) [][]Step {
	candidates := [][]Step{together(script), everyCrash(script, wholeDamage)}
	if slices.ContainsFunc(script, hasDamage) {
		candidates = append(candidates, everyCrash(script, allDamage), everyCrash(together(script), allDamage))
	}
	for _, change := range []func(script []Step, i int) [][]Step{pickedByRank, otherGaps, s.longerFault, strongerFault, largerValues, tiedFault} {
		for i, step := range script {
			if model.Timed(step) {
				candidates = append(candidates, change(script, i)...)
			}
		}
	}
	return distinct(script, candidates)
}

// distinct returns the candidates that differ from the script and from each other.
func distinct(script []Step, candidates [][]Step) [][]Step {
	seen := map[digest]bool{digestOf(script): true}
	return slices.DeleteFunc(candidates, func(candidate []Step) bool {
		repeated := seen[digestOf(candidate)]
		seen[digestOf(candidate)] = true
		return repeated
	})
}

// together has several faults all strike when the last does, so that no node has time to make up for another.
func together(script []Step) []Step {
	script = slices.Clone(script)
	var last time.Duration
	for _, step := range script {
		if is[model.Fault](step) {
			last = model.TimeOf(step)
		}
	}
	for i, step := range script {
		if is[model.Fault](step) {
			script[i] = withTime(step, last)
		}
	}
	return inOrder(script)
}

// timeBefore returns when the step before one starts, or zero.
func timeBefore(script []Step, i int) time.Duration {
	if i == 0 {
		return 0
	}
	return model.TimeOf(script[i-1])
}

// otherGaps moves a step, and all that follow it.
func otherGaps(script []Step, i int) (candidates [][]Step) {
	gap := model.TimeOf(script[i]) - timeBefore(script, i)
	var gaps []time.Duration
	if half := (gap / 2).Truncate(time.Microsecond); !is[model.Wait](script[i]) { // which races with nothing
		gaps = append(gaps, half, gap+half)
	}
	for _, longer := range []time.Duration{2 * time.Millisecond, 30 * time.Millisecond, 500 * time.Millisecond, 5 * time.Second} {
		if longer > gap/2 {
			gaps = append(gaps, gap+longer)
		}
	}
	for _, other := range gaps {
		candidates = append(candidates, shifted(script, i, gap-other))
	}
	return candidates
}

// longerFault has a fault last longer: over the later steps, or with those moved to after it.
func (s passes) longerFault(script []Step, i int) (candidates [][]Step) {
	fault, ok := script[i].(model.Fault)
	if !ok || s.lengthIsSet(fault.Kind) {
		return nil
	}
	for _, lasts := range []time.Duration{max(3*fault.For, 100*time.Millisecond), max(10*fault.For, 5*time.Second)} {
		longer := fault
		longer.For = lasts
		changed := replaced(script, i, Step(longer))
		candidates = append(candidates, lasting(changed, fault.At+lasts), lasting(shifted(changed, i+1, fault.For-lasts), fault.At+lasts))
	}
	return candidates
}

// lasting returns a script that keeps the faults on until a time, if it has a lane to wait in.
func lasting(script []Step, until time.Duration) []Step {
	for i, step := range slices.Backward(script) {
		lane, ok := model.LaneOf(step)
		switch {
		case !ok || lane.Depth > 0:
			continue
		case model.TimeOf(step) >= until:
			return script
		case is[model.Wait](step):
			script = Without(script, i)
		}
		return inOrder(append(slices.Clone(script), model.Wait{At: until, Lane: lane}))
	}
	return script
}

func inOrder(script []Step) []Step {
	slices.SortStableFunc(script, func(a, b Step) int { return cmp.Compare(model.TimeOf(a), model.TimeOf(b)) })
	return script
}

// strongerFault has a fault spare no packet or operation.
func strongerFault(script []Step, i int) (candidates [][]Step) {
	for _, p := range []model.Parameter{model.DropPercent, model.Operations} {
		if fault, ok := script[i].(model.Fault); ok && fault.Parameters[p].Given {
			_, fault.Parameters[p].Value = p.Range()
			candidates = append(candidates, replaced(script, i, Step(fault)))
		}
	}
	return candidates
}

// largerValues gives an action the most that it may draw, since lowering its values has left them barely enough.
func largerValues(script []Step, i int) (candidates [][]Step) {
	action, _ := script[i].(model.Action)
	for j, v := range action.Values {
		if v.Value > v.Lo && v.Value < v.Hi { // one that could go all the way down does not matter
			v.Value = v.Hi
			candidates = append(candidates, replaced(script, i, withValues(action, replaced(action.Values, j, v))))
		}
	}
	return candidates
}

// pickedByRank has a fault strike the node that sends the most, which is likely a leader, or one that sends less.
func pickedByRank(script []Step, i int) (candidates [][]Step) {
	for _, rank := range []int64{1, 3} {
		if fault, ok := script[i].(model.Fault); ok {
			fault.Set(model.Busiest, rank)
			candidates = append(candidates, replaced(script, i, Step(fault)))
		}
	}
	return candidates
}

// tiedFault has a fault wait for an operation of its node, counting from the step before it, or from its own time.
func tiedFault(script []Step, i int) (candidates [][]Step) {
	fault, ok := script[i].(model.Fault)
	if !ok || !fault.Kind.Takes(model.DuringDisk) {
		return nil
	}
	// The operation may be slow in coming.
	if i+1 < len(script) && is[model.Wait](script[i+1]) && model.TimeOf(script[i+1]) < fault.At+time.Second {
		script = shifted(script, i+1, -time.Second)
	}
	tie := func(from time.Duration, p model.Parameter, most int64) {
		for n := range most {
			tied := fault.Tied(Tie{From: from, To: p, Count: 1 + n, Through: model.HalfWay})
			candidates = append(candidates, replaced(script, i, Step(tied)))
		}
	}
	if fault.Kind.OnOneNode() {
		tie(timeBefore(script, i), model.DuringDisk, maxDiskTie)
		tie(fault.At, model.DuringDisk, 1)
	}
	tie(timeBefore(script, i), model.DuringSend, maxSendTie)
	return candidates
}
