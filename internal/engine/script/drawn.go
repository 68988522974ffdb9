//go:build linux && (amd64 || arm64)

package script

import (
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/model"
)

// drawn is the source that keeps all that is drawn.
type drawn struct{}

func (drawn) DrawsFaults() bool                         { return true }
func (drawn) KeepsDrawn() bool                          { return true }
func (drawn) begin(string, time.Duration) time.Duration { return 0 }
func (drawn) value(_ *Action, v model.Value) int64      { return v.Value }
func (drawn) crashDamage(*bool) []*scriptedDamage       { return nil }
func (drawn) audit()                                    {}

func (drawn) damage(m *kernel.Machine, plan disk.Plan, _ []*scriptedDamage) []disk.Loss {
	return m.LoseUnsynced(plan)
}

func (drawn) actions(r *Repeat, count, _ int) actionSource { return &drawnActions{r, count} }

type drawnActions struct {
	repeat *Repeat
	left   int
}

func (d *drawnActions) next() *Action {
	if d.left == 0 {
		return nil
	}
	d.left--
	a := d.repeat.draw()
	a.Left = d.left
	if outer := d.repeat.outer; outer != nil {
		a.Left += outer.Left
	}
	return a
}

func (d *drawnActions) end(bool) {}
