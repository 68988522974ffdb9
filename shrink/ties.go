package shrink

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// A failure may need several faults each to land on its spot, and then tying one of them gains too little to be seen.
// So the first candidates of tuning tie them all, to what they met in the run that failed.

// tieMargin is how long the faults stay on for a tied one, whose operation may be slow in coming.
const tieMargin = time.Second

// observe runs the best script once more, to learn what its faults meet.
func (s passes) observe() (ties []Tie, ranks []Rank) {
	if s.problem.Observe != nil && !s.stopped() {
		ties, ranks, s.err = s.problem.Observe(s.ctx, s.best)
		s.runs, s.work = s.runs+1, s.work+s.runWork
	}
	return ties, ranks
}

// observedTunings returns the scripts that say what happened in the best one's run.
func (s passes) observedTunings() (candidates [][]Step) {
	ties, ranks := s.observe()
	script := s.best.Script
	ranked := withRanks(script, ranks)
	candidates = append(candidates, ranked, withRanks(script, ranks[:min(1, len(ranks))]))
	for _, choice := range tieChoices(ties) {
		candidates = slices.Concat(candidates, s.withTies(script, choice), s.withTies(ranked, choice))
	}
	return distinct(script, candidates)
}

// withRanks has faults pick their nodes by rank.
func withRanks(script []Step, ranks []Rank) []Step {
	for _, rank := range ranks {
		fault := script[rank.Step].(model.Fault)
		fault.Set(model.Busiest, rank.Busiest)
		script = replaced(script, rank.Step, Step(fault))
	}
	return script
}

// tieChoices returns each step's first tie, then each step's second, and so on, and then every tie alone.
func tieChoices(ties []Tie) (choices [][]Tie) {
	seen := map[int]int{}
	for _, tie := range ties {
		n := seen[tie.Step]
		seen[tie.Step]++
		if n == len(choices) {
			choices = append(choices, nil)
		}
		choices[n] = append(choices[n], tie)
	}
	for _, tie := range ties {
		choices = append(choices, []Tie{tie})
	}
	return choices
}

// withTies returns the script with its faults tied. Where the workload interrupted a node once Repeat had returned,
// a fault does that instead, which is one step more. There is a script for each kind of fault that could.
func (s passes) withTies(script []Step, ties []Tie) (candidates [][]Step) {
	script = slices.Clone(script)
	var last time.Duration
	for _, step := range script {
		last = max(last, model.TimeOf(step))
	}
	for _, tie := range ties {
		if tie.Step != model.AtEnd {
			script[tie.Step] = script[tie.Step].(model.Fault).Tied(tie)
		}
	}
	script = inOrder(script)
	i := slices.IndexFunc(ties, func(tie Tie) bool { return tie.Step == model.AtEnd })
	if i < 0 {
		return [][]Step{script, lasting(script, last+tieMargin)}
	}
	for _, kind := range []model.FaultKind{model.Kill, model.Crash} {
		// One that the first script had is one that the workload allows.
		if j := slices.IndexFunc(s.problem.Script, func(step Step) bool { return isFaultOn(step, kind, ties[i].Node) }); j >= 0 {
			fault := model.Fault{Kind: kind, Nodes: []string{ties[i].Node}, For: s.problem.Script[j].(model.Fault).For}.Tied(ties[i])
			candidates = append(candidates, lasting(inOrder(append(slices.Clone(script), fault)), last+tieMargin))
		}
	}
	return candidates
}

func isFaultOn(step Step, kind model.FaultKind, node string) bool {
	fault, ok := step.(model.Fault)
	return ok && fault.Kind == kind && slices.Contains(fault.Nodes, node)
}
