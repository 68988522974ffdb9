package shrink

import (
	"slices"

	"github.com/seedsweep/seedsweep/internal/model"
)

// lessenDamage removes what power losses do to disks, and makes what must stay as plain as it can be:
// of the last change rather than an earlier one, and of a whole write rather than part.
func (s *search) lessenDamage() {
	for i := range s.best.Script {
		for j := len(s.best.Script[i].Damage) - 1; j >= 0 && !s.stopped(); j-- {
			if s.try(s.quickTries(), withDamage(s.best.Script, i, j)) {
				continue
			}
			for _, simplify := range []func(*model.Damage){
				func(d *model.Damage) { d.Back = 1 },
				func(d *model.Damage) { d.From, d.To = 0, 0 },
			} {
				simpler := s.best.Script[i].Damage[j]
				if simplify(&simpler); simpler != s.best.Script[i].Damage[j] {
					s.try(s.quickTries(), withDamage(s.best.Script, i, j, simpler))
				}
			}
		}
	}
}

// withDamage returns the script with one piece of a step's damage replaced, or removed.
func withDamage(script []model.Step, step, index int, replacement ...model.Damage) []model.Step {
	script = slices.Clone(script)
	script[step].Damage = slices.Replace(slices.Clone(script[step].Damage), index, index+1, replacement...)
	return script
}
