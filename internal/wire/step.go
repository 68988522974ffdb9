package wire

import "github.com/seedsweep/seedsweep/internal/model"

// A step or an exception starts with the number of its type.
const (
	actionType = iota
	faultType
	waitType
	drawType
	lossType
	switchType
	delayType
)

func (e *encoder) step(step model.Step) {
	switch s := step.(type) {
	case model.Action:
		e.ints(actionType, int64(s.At), int64(s.Line))
		e.lane(s.Lane)
		e.string(s.Name)
		e.values(s.Values)
		e.damages(s.Damage)
	case model.Fault:
		e.ints(faultType, int64(s.At), int64(s.For), int64(s.Line))
		e.strings(string(s.Kind), s.Place, s.Path, s.File, s.Note)
		e.list(s.Nodes)
		e.list(s.Peers)
		e.damages(s.Damage)
		e.bool(s.ForIsSet)
		for _, a := range s.Parameters {
			e.bool(a.Given)
			e.ints(a.Value, a.Lo, a.Hi)
		}
	case model.Wait:
		e.ints(waitType, int64(s.At))
		e.lane(s.Lane)
	case model.Draw:
		e.ints(drawType, int64(s.Line))
		e.value(s.Value)
	case model.Loss:
		e.int(lossType)
		e.damages(s.Damage)
	}
}

func (d *decoder) step() model.Step {
	switch d.int() {
	case actionType:
		return model.Action{At: d.duration(), Line: int(d.int()), Lane: d.lane(), Name: d.string(), Values: many(d, d.value), Damage: many(d, d.damage)}
	case faultType:
		f := model.Fault{
			At: d.duration(), For: d.duration(), Line: int(d.int()),
			Kind: model.FaultKind(d.string()), Place: d.string(), Path: d.string(), File: d.string(), Note: d.string(),
			Nodes: many(d, d.string), Peers: many(d, d.string), Damage: many(d, d.damage), ForIsSet: d.bool(),
		}
		for p := range f.Parameters {
			f.Parameters[p] = model.Argument{Given: d.bool(), Value: d.int(), Lo: d.int(), Hi: d.int()}
		}
		return f
	case waitType:
		return model.Wait{At: d.duration(), Lane: d.lane()}
	case drawType:
		return model.Draw{Line: int(d.int()), Value: d.value()}
	}
	return model.Loss{Damage: many(d, d.damage)}
}

func (e *encoder) exception(exception model.Exception) {
	switch x := exception.(type) {
	case model.Switch:
		e.ints(switchType, x.Point, x.Stop, int64(x.Lag))
		e.strings(x.Goroutine, x.Next, x.Note, x.Hold.Place, x.Hold.Note)
	case model.Delay:
		e.ints(delayType, x.Packet, int64(x.For))
		e.strings(x.From, x.To, x.Note)
	}
}

func (d *decoder) exception() model.Exception {
	if d.int() == switchType {
		return model.Switch{Position: model.Position{Point: d.int(), Stop: d.int()}, Lag: d.duration(), Goroutine: d.string(), Next: d.string(), Note: d.string(), Hold: d.hold()}
	}
	return model.Delay{Packet: d.int(), For: d.duration(), From: d.string(), To: d.string(), Note: d.string()}
}

func (d *decoder) hold() model.Hold { return model.Hold{Place: d.string(), Note: d.string()} }

func (e *encoder) lane(l model.Lane) {
	e.string(l.Caller)
	e.int(int64(l.Depth))
}

func (d *decoder) lane() model.Lane { return model.Lane{Caller: d.string(), Depth: int(d.int())} }

func (e *encoder) values(values []model.Value) {
	e.int(int64(len(values)))
	for _, v := range values {
		e.value(v)
	}
}

func (e *encoder) value(v model.Value) {
	e.string(v.Name)
	e.ints(v.Value, v.Lo, v.Hi)
}

func (d *decoder) value() model.Value {
	return model.Value{Name: d.string(), Value: d.int(), Lo: d.int(), Hi: d.int()}
}

func (e *encoder) damages(damage []model.Damage) {
	e.int(int64(len(damage)))
	for _, d := range damage {
		e.strings(d.Node, d.Kind, d.Path, d.Note, d.Rule)
		e.ints(int64(d.Earlier), int64(d.Back), d.From, d.To)
	}
}

func (d *decoder) damage() model.Damage {
	return model.Damage{Node: d.string(), Kind: d.string(), Path: d.string(), Note: d.string(), Rule: d.string(), Earlier: int(d.int()), Back: int(d.int()), From: d.int(), To: d.int()}
}
