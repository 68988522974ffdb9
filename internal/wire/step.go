package wire

import "github.com/seedsweep/seedsweep/internal/model"

func (e *encoder) damage(d model.Damage) {
	for _, s := range [...]string{d.Node, d.Kind, d.Path, d.Note} {
		e.string(s)
	}
	for _, v := range [...]int64{int64(d.Earlier), int64(d.Back), d.From, d.To} {
		e.int(v)
	}
}

func (d *decoder) damage() model.Damage {
	return model.Damage{Node: d.string(), Kind: d.string(), Path: d.string(), Note: d.string(), Earlier: int(d.int()), Back: int(d.int()), From: d.int(), To: d.int()}
}

func (e *encoder) step(s *model.Step) {
	e.uint(uint64(s.Kind))
	e.int(int64(s.At))
	e.string(s.Lane)
	e.int(int64(s.Depth))
	e.string(s.Name)
	e.int(int64(s.For))
	e.string(s.Note)
	e.int(int64(s.Line))
	e.int(int64(len(s.Targets)))
	for _, target := range s.Targets {
		e.string(target)
	}
	e.int(int64(len(s.Values)))
	for _, v := range s.Values {
		e.value(v)
	}
	e.int(int64(len(s.Damage)))
	for _, damage := range s.Damage {
		e.damage(damage)
	}
}

func (d *decoder) step() model.Step {
	s := model.Step{Kind: model.StepKind(d.uint()), At: d.duration(), Lane: d.string(), Depth: int(d.int()), Name: d.string(), For: d.duration(), Note: d.string(), Line: int(d.int())}
	for range d.int() {
		s.Targets = append(s.Targets, d.string())
	}
	for range d.int() {
		s.Values = append(s.Values, d.value())
	}
	for range d.int() {
		s.Damage = append(s.Damage, d.damage())
	}
	return s
}

func (e *encoder) value(v model.Value) {
	e.string(v.Name)
	e.int(v.Value)
	e.int(v.Lo)
	e.int(v.Hi)
}

func (d *decoder) value() model.Value {
	return model.Value{Name: d.string(), Value: d.int(), Lo: d.int(), Hi: d.int()}
}
