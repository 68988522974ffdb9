//go:build linux && (amd64 || arm64)

package engine

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/model"
)

// A damageSite is a step under which power losses happen: a crash, an action, or the workload at large.
// The damage that they do is recorded with it, and so moves and goes with it.
type damageSite struct {
	// scripted is the script's damage, and crashed lists the nodes that have lost power here so far.
	scripted []model.Damage
	crashed  []string
}

// damageDisk decides what a node's power loss destroys, and returns it.
func (e *Engine) damageDisk(n *node, site *damageSite, key uint64) (done []model.Damage) {
	earlier := 0
	for _, name := range site.crashed {
		earlier += int(bit(name == n.name))
	}
	site.crashed = append(site.crashed, n.name)
	// One draw, whether it is used or not, keeps the count the same under a script.
	stream := e.draws.Stream(draw.Key(draw.Mix(key, uint64(earlier)), n.name))
	var own draw.Source
	own.Follow(model.Recipe{{Seed: stream.Bits()}})
	plan := disk.Draw(new(own.Stream(0)))
	var strays []string // a file that is there but has been synced is what a fix looks like
	if e.request.Scripted {
		scripted := slices.DeleteFunc(slices.Clone(site.scripted), func(d model.Damage) bool {
			return !strings.EqualFold(d.Node, n.name) || d.Earlier != earlier
		})
		for _, d := range scripted {
			if !n.machine.HasPath(d.Path) {
				strays = append(strays, d.Path)
			}
		}
		plan = disk.Follow(scripted)
	}
	for _, loss := range n.machine.LoseUnsynced(plan) {
		loss.Node, loss.Earlier = n.name, earlier
		done = append(done, loss.Damage)
	}
	for _, path := range strays {
		if !slices.ContainsFunc(done, func(d model.Damage) bool { return d.Path == path }) {
			e.unused("there is damage to " + strconv.Quote(path) + ", which " + n.name + " does not have")
		}
	}
	return done
}

// crashByHand is Node.Crash.
func (e *Engine) crashByHand(t *task, n *node) {
	if n.process.dead {
		return
	}
	e.endProcess(n.process, powerLoss)
	if t.step == nil {
		if done := e.damageDisk(n, &e.looseDamage, 0); len(done) > 0 {
			e.record(&model.Step{Kind: model.Draw, Damage: done})
		}
		return
	}
	for _, damage := range e.damageDisk(n, &t.step.site, uint64(t.step.At)) {
		if e.request.Record {
			e.log.Damage(t.step.index, damage)
		}
	}
}

func planTrouble(s *faultSource, step *model.Step) bool {
	if !planOnNode(s, step) {
		return false
	}
	switch step.Name = draw.Pick(&s.stream, s.family.steps...); kernel.Trouble(step.Name) {
	case "flip":
		return planFlip(s, step)
	case kernel.StuckDisk, kernel.FullDisk:
	case kernel.LostWrites, kernel.MisdirectedWrites:
		step.Values = []model.Value{{Name: "count", Value: 1}}
	default:
		step.Values = []model.Value{{Name: "count", Value: draw.Pick[int64](&s.stream, 1, 1, 3, 1000)}}
	}
	return true
}

func planFlip(s *faultSource, step *model.Step) bool {
	files := s.engine.nodesNamed(step.Targets[0])[0].machine.Corruptible()
	if len(files) == 0 {
		return false
	}
	file := draw.Pick(&s.stream, files...)
	offset := s.stream.Between(0, file.Size-1)
	for tries := 0; tries < 20 && !file.HasData(offset); tries++ { // a preallocated file is mostly holes
		offset = s.stream.Between(0, offset)
	}
	step.Targets, step.For = append(step.Targets, file.Path()), 0
	step.Values = []model.Value{{Name: "offset", Value: offset}, {Name: "bit", Value: s.stream.Between(0, 7)}}
	return true
}

func injectTrouble(e *Engine, f *fault) func() {
	n := e.nodesNamed(f.Targets[0])[0]
	count := func() { e.countStrike(f) }
	if f.Name != "flip" {
		return n.machine.Trouble(kernel.Trouble(f.Name), f.setting("count", math.MaxInt64, 1, 1000), count)
	}
	for _, file := range n.machine.Corruptible() {
		if len(f.Targets) > 1 && file.Path() == f.Targets[1] {
			n.process.kernel.FlipBit(file, f.setting("offset", 0, 0, file.Size-1), int(f.setting("bit", 0, 0, 7)))
			count()
			return func() {}
		}
	}
	return nil
}
