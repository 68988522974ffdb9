package corpus

import (
	"errors"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/internal/model"
)

func formatAspects(fixed model.Aspects) string {
	var words []string
	if fixed&model.FixedSchedule != 0 {
		words = append(words, "schedule")
	}
	if fixed&model.FixedDelays != 0 {
		words = append(words, "delays")
	}
	return strings.Join(words, " ")
}

func (p *parser) aspects(l *line) error {
	for first := true; first || len(*l) > 0; first = false {
		switch {
		case l.take("schedule"):
			p.Fixed |= model.FixedSchedule
		case l.take("delays"):
			p.Fixed |= model.FixedDelays
		default:
			return errors.New(`"plain" takes "schedule", "delays" or both`)
		}
	}
	return nil
}

// exception reads FROM [TO] [for DURATION] NAME=VALUE... An exception implies that the rest is fixed.
func (p *parser) exception(l *line, isDelay bool) error {
	from, err := l.word("a goroutine or node")
	if err != nil {
		return err
	}
	args, err := parseArguments(l, true)
	if err != nil {
		return err
	}
	names := each(args.values, func(v model.Value) string { return v.Name })
	if isDelay {
		if len(args.targets) != 1 || !slices.Equal(names, []string{"packet"}) {
			return errors.New(`a delay is written as in "delay a b for 20ms packet=3"`)
		}
		p.Fixed |= model.FixedDelays
		p.Exceptions = append(p.Exceptions, model.Delay{From: from, To: args.target(0), Packet: args.values[0].Value, For: args.duration})
		return nil
	}
	hasStop := slices.Equal(names, []string{"point", "stop"})
	if len(args.targets) > 1 || !hasStop && !slices.Equal(names, []string{"point"}) {
		return errors.New(`a switch is written as in "switch test.1 point=3" or "switch test.1 test.2 for 1ms point=3 stop=1"`)
	}
	at := model.Position{Point: args.values[0].Value}
	if hasStop {
		at.Stop = args.values[1].Value
	}
	p.Fixed |= model.FixedSchedule
	p.Exceptions = append(p.Exceptions, model.Switch{Goroutine: from, Position: at, Lag: args.duration, Next: args.target(0)})
	return nil
}

func (p *parser) hold(l *line) error {
	place, _ := l.word("a place")
	if !strings.Contains(place, "+") {
		return errors.New(`a hold names a function and a line in it, as in: hold "kv.(*DB).Put+3"`)
	}
	p.Holds = append(p.Holds, model.Hold{Place: place})
	return nil
}

func formatException(exception model.Exception) string {
	if d, ok := exception.(model.Delay); ok {
		args := arguments{targets: []string{d.To}, duration: d.For, values: []model.Value{{Name: "packet", Value: d.Packet}}}
		return withNote("delay "+quote(d.From)+args.String(), d.Note)
	}
	s := exception.(model.Switch)
	args := arguments{duration: s.Lag, values: []model.Value{{Name: "point", Value: s.Point}}}
	if s.Next != "" {
		args.targets = []string{s.Next}
	}
	if s.Stop != 0 {
		args.values = append(args.values, model.Value{Name: "stop", Value: s.Stop})
	}
	return withNote("switch "+quote(s.Goroutine)+args.String(), s.Note)
}
