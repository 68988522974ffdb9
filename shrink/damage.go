package shrink

import (
	"slices"

	"github.com/seedsweep/seedsweep/internal/model"
)

// lessenDamage removes what power losses do to disks, and makes what must stay as simple as it can be:
// of the last change rather than an earlier one, and of a whole write rather than part.
func (s passes) lessenDamage() {
	s.nameDamage()
	for i := range s.best.Script {
		s.removeDamage(i)
		for j := len(model.DamageOf(s.best.Script[i])) - 1; j >= 0 && !s.stopped(); j-- {
			if s.try(s.quickTries(), withDamage(s.best.Script, i, j)) {
				continue
			}
			for _, simplify := range []func(*model.Damage){
				func(d *model.Damage) { d.Back = 1 },
				func(d *model.Damage) { d.From, d.To = 0, 0 },
			} {
				simpler := model.DamageOf(s.best.Script[i])[j]
				simplify(&simpler)
				if simpler != model.DamageOf(s.best.Script[i])[j] {
					s.try(s.quickTries(), withDamage(s.best.Script, i, j, simpler))
				}
			}
		}
	}
}

// nameDamage has crashes that lose all there is say what that was, unless the names differ from run to run.
func (s passes) nameDamage() {
	if slices.ContainsFunc(s.best.Script, losesAll) {
		s.estimateRate()
		s.tryAsReliable(s.asExecuted(func(Step) bool { return false }))
	}
}

// removeDamage removes stretches of a step's damage, if it has many pieces.
func (s passes) removeDamage(i int) {
	const few = 3
	for length := len(model.DamageOf(s.best.Script[i])); length >= few; length /= 2 {
		for from := 0; from < len(model.DamageOf(s.best.Script[i])) && !s.stopped(); {
			step := s.best.Script[i]
			damage := slices.Clone(model.DamageOf(step))
			damage = slices.Delete(damage, from, min(len(damage), from+length))
			if !s.try(s.quickTries(), replaced(s.best.Script, i, model.WithDamage(step, damage))) {
				from += length
			}
		}
	}
}

// loseAll is for a script that has stayed long. Which writes are unsynced, and even what the files are called,
// changes with every cut, so crashes that lose all there is may let many more steps go.
func (s passes) loseAll() {
	candidate := everyCrash(s.best.Script, allDamage)
	if model.CountSteps(candidate) > longScript && slices.ContainsFunc(s.best.Script, hasDamage) && digestOf(candidate) != digestOf(s.best.Script) {
		s.estimateRate()
		s.tryMoreReliable(candidate)
	}
}

// everyCrash returns the script with the damage of each crash changed.
func everyCrash(script []Step, change func(model.Fault) []model.Damage) []Step {
	script = slices.Clone(script)
	for i, step := range script {
		if fault, ok := step.(model.Fault); ok && fault.Kind == model.Crash && len(fault.Nodes) > 0 {
			fault.Damage = change(fault)
			script[i] = fault
		}
	}
	return script
}

func allDamage(crash model.Fault) []model.Damage {
	return []model.Damage{{Node: crash.Nodes[0], Kind: model.AllDamage, Path: "/", Back: 1, Note: "all that was not synced is lost"}}
}

func losesAll(step Step) bool {
	return slices.ContainsFunc(model.DamageOf(step), func(d model.Damage) bool { return d.Kind == model.AllDamage })
}

func hasDamage(step Step) bool { return len(model.DamageOf(step)) > 0 }

// wholeDamage has each of the same paths lose all its unsynced changes.
func wholeDamage(crash model.Fault) (whole []model.Damage) {
	const pastAll = 1000
	if losesAll(crash) {
		return crash.Damage
	}
	for _, d := range crash.Damage {
		if d.Kind != "forget" {
			d.Kind = "cut"
		}
		d.Back, d.From, d.To, d.Note = pastAll, 0, 0, "the changes since the last fsync of "+d.Path+" are lost"
		if !slices.Contains(whole, d) {
			whole = append(whole, d)
		}
	}
	return whole
}

// withDamage returns the script with one piece of a step's damage replaced, or removed.
func withDamage(script []Step, step, index int, replacement ...model.Damage) []Step {
	damage := slices.Replace(slices.Clone(model.DamageOf(script[step])), index, index+1, replacement...)
	return replaced(script, step, model.WithDamage(script[step], damage))
}
