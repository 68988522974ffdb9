package shrink

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// A script stays long when each step does its bit to arrange the state that one or two of them need, such as who leads.
// No single cut keeps that state. These passes say what the faults need instead, so that the arranging can go.

const (
	// longScript is the most steps that a script may have without these passes.
	longScript = 6
	// lead is time enough for a cluster to elect a leader.
	lead = 5 * time.Second
	// settle is time enough for an action to take effect.
	settle = 500 * time.Millisecond
)

// findScene has the faults pick their nodes by rank, and looks for one or two of them that fail by themselves.
func (s passes) findScene() {
	if model.CountSteps(s.best.Script) <= longScript || !slices.ContainsFunc(s.best.Script, is[model.Fault]) {
		return
	}
	ties, ranks := s.observe()
	ranked := withRanks(s.best.Script, ranks)
	if s.first(s.within(minTries), slices.Concat(s.jointScenes(), s.tiedScenes(ranked, ties), s.scenes(ranked))) < 0 {
		s.try(1, ranked)
	}
}

// scenes returns short scripts, each of one fault or two in a row, and the actions that are nearest to them.
// The latest come first, since a run ends at its failure.
func (s passes) scenes(script []Step) (candidates [][]Step) {
	var faults []int
	for i, step := range script {
		if is[model.Fault](step) {
			faults = append(faults, i)
		}
	}
	for width := 1; width <= 2; width++ {
		for last := len(faults); last >= width; last-- {
			short := s.scene(script, faults[last-width:last])
			candidates = append(candidates, short, withLargestValues(short))
		}
	}
	return distinct(script, candidates)
}

// tiedScenes returns the scene of each fault that interrupted an operation on a file. The operations before that one
// were mostly for actions that are gone, so the fault is tied to each of the first few.
func (s passes) tiedScenes(script []Step, ties []Tie) (candidates [][]Step) {
	const few = 3
	for _, tie := range slices.Backward(ties) {
		if tie.File == "" || tie.Step == model.AtEnd || tie.Through > 100 {
			continue
		}
		short := s.scene(script, []int{tie.Step})
		i := slices.IndexFunc(short, is[model.Fault])
		for count := range int64(few) {
			tie.From, tie.Count = timeBefore(short, i), 1+count
			candidates = append(candidates, replaced(short, i, Step(short[i].(model.Fault).Tied(tie))))
		}
	}
	return distinct(script, candidates)
}

// jointScenes returns scripts of one action, after which a kind of fault strikes all its nodes at once. Faults that
// take turns must each come before the others have made up for the last, which is a matter of luck.
func (s passes) jointScenes() (candidates [][]Step) {
	script := s.best.Script
	for _, faults := range onSeveralNodes(s.original) {
		for _, action := range oneOfEach(script) {
			action.At = min(action.At, s.opening())
			short := append(untimed(script), action)
			for _, fault := range faults {
				fault.At = action.At + settle
				short = append(short, fault)
			}
			candidates = append(candidates, lasting(everyCrash(short, allDamage), action.At+settle+waitMargin))
		}
	}
	return distinct(script, candidates)
}

// untimed returns the lines that a made-up script keeps of the real one, such as its draws.
func untimed(script []Step) []Step {
	return without(script, func(i int) bool { return model.Timed(script[i]) })
}

// onSeveralNodes returns, for kills and for crashes, one on each node that they struck, if that is more than one.
func onSeveralNodes(script []Step) (groups [][]model.Fault) {
	for _, kind := range []model.FaultKind{model.Crash, model.Kill} {
		var group []model.Fault
		for _, step := range script {
			fault, _ := step.(model.Fault)
			if fault.Kind == kind && !slices.ContainsFunc(group, func(f model.Fault) bool { return slices.Equal(f.Nodes, fault.Nodes) }) {
				group = append(group, model.Fault{Kind: kind, Nodes: fault.Nodes, For: fault.For})
			}
		}
		if len(group) > 1 {
			groups = append(groups, group)
		}
	}
	return groups
}

// oneOfEach returns the first action of each name, drawing the least that it may.
func oneOfEach(script []Step) (actions []model.Action) {
	for _, step := range script {
		action, ok := step.(model.Action)
		if !ok || action.Depth > 0 || slices.ContainsFunc(actions, func(a model.Action) bool { return a.Name == action.Name }) {
			continue
		}
		actions = append(actions, withLeastValues(action))
	}
	return actions
}

func withLeastValues(action model.Action) model.Action {
	action.Values = valuesOf(action)
	for i, v := range action.Values {
		action.Values[i].Value = min(max(0, v.Lo), v.Hi)
	}
	return action
}

// scene keeps some faults, the actions while they last, and the action on each side. It starts early.
func (s passes) scene(script []Step, faults []int) []Step {
	var until time.Duration
	for _, i := range faults {
		until = max(until, script[i].(model.Fault).At+script[i].(model.Fault).For)
	}
	from, to := faults[0], len(script)
	for from > 0 && !is[model.Action](script[from]) {
		from--
	}
	if i := slices.IndexFunc(script, func(step Step) bool { return is[model.Action](step) && model.TimeOf(step) > until }); i >= 0 {
		to = i
	}
	kept := lasting(without(script, func(i int) bool {
		return model.Timed(script[i]) && (i < from || i > to || is[model.Fault](script[i]) && !slices.Contains(faults, i))
	}), until)
	return shifted(kept, 0, max(0, model.TimeOf(script[from])-s.opening()))
}

// opening returns the time at which a scene is put on, at the latest.
func (s passes) opening() time.Duration {
	first := slices.IndexFunc(s.original, is[model.Action])
	if first < 0 {
		return lead
	}
	return max(lead, model.TimeOf(s.original[first]).Truncate(time.Millisecond)+time.Millisecond)
}

// withLargestValues has each action draw the most that it may, to make up for those that are gone.
func withLargestValues(script []Step) []Step {
	for i, step := range script {
		if is[model.Action](step) {
			values := valuesOf(step)
			for j := range values {
				values[j].Value = max(values[j].Value, values[j].Hi)
			}
			script = replaced(script, i, withValues(step, values))
		}
	}
	return script
}

// dropRanks has a fault strike the node that it names, where that is as reliable.
func (s passes) dropRanks() {
	for i, step := range s.best.Script {
		if fault, _ := step.(model.Fault); fault.Parameters[model.Busiest].Given {
			fault.Parameters[model.Busiest] = model.Argument{}
			s.estimateRate()
			s.tryAsReliable(replaced(s.best.Script, i, Step(fault)))
		}
	}
}
