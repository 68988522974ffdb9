package corpus

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// step reads TIME [LANE] >... KEYWORD NAME ARGUMENTS.
func (p *parser) step(l *line) error {
	timed := !(*l)[0].isMark() && (*l)[0] != token{text: "draw"}
	if timed {
		at, err := l.duration("the time")
		if err != nil {
			return err
		}
		if at < p.now {
			return fmt.Errorf("this step is at %v and the one above at %v; steps go in order of time", at, p.now)
		}
		p.now = at
	}
	lane, err := parseLane(l)
	if err != nil {
		return err
	}
	keyword, name, err := parseKeyword(l)
	if err != nil {
		return err
	}
	args, err := parseArguments(l, keyword == "fault")
	if err != nil {
		return err
	}
	var step model.Step
	switch {
	case (keyword == "draw" || keyword == "fault") && lane != model.Lane{}:
		return fmt.Errorf(`a %s has no lane and no ">"; only an action or a wait belongs to a w.Repeat`, keyword)
	case keyword == "draw" && timed:
		return errors.New("a draw has no time")
	case keyword == "draw" && len(args.values) != 1:
		return errors.New(`a draw has one value, as in "draw size=3"`)
	case keyword == "draw":
		step = model.Draw{Value: args.values[0], Line: p.lineNumber}
	case !timed:
		return errors.New("a step starts with its time, such as 1.5s")
	case keyword == "wait" && len(args.values) > 0:
		return errors.New("a wait has no values")
	case keyword == "wait":
		step = model.Wait{At: p.now, Lane: lane}
	case keyword == "do":
		step = model.Action{At: p.now, Lane: lane, Name: name, Values: args.values, Line: p.lineNumber}
	default:
		step, err = p.fault(model.FaultKind(name), args)
	}
	if p.nesting.isStrayWait(step) {
		if p.version == 1 { // the shrinker may have left it, and it does nothing
			return nil
		}
		return errors.New(`this wait has no action above it to be inside; remove a ">"`)
	}
	p.Steps = append(p.Steps, step)
	return err
}

// A nesting follows a script from the top. It holds, for each lane, the greatest depth that its next step may have.
type nesting map[string]int

// isStrayWait takes in the next step, and tells whether it is a nested wait with no action to be inside.
// A run ignores such a wait. It ignores such an action too, but reports it as never reached.
func (n nesting) isStrayWait(step model.Step) bool {
	lane, ok := model.LaneOf(step)
	_, isWait := step.(model.Wait)
	switch {
	case !ok:
	case lane.Depth > n[lane.Caller]:
		return isWait
	case isWait:
		n[lane.Caller] = lane.Depth
	default:
		n[lane.Caller] = lane.Depth + 1
	}
	return false
}

func parseLane(l *line) (lane model.Lane, err error) {
	if l.take("[") {
		if lane.Caller, err = l.word("the lane"); err != nil {
			return lane, err
		}
		if !l.take("]") {
			return lane, fmt.Errorf(`"]" is missing after the lane %s`, clip(lane.Caller))
		}
	}
	for l.take(">") {
		lane.Depth++
	}
	return lane, nil
}

// parseKeyword reads what kind of step it is. A name always follows a keyword, so no name is reserved.
func parseKeyword(l *line) (keyword, name string, err error) {
	const want = `"do ACTION", "fault NAME" or "wait"`
	if len(*l) == 0 {
		return "", "", errors.New(want + " is missing after the time")
	}
	keyword = (*l)[0].text
	switch {
	case l.take("wait") || l.take("draw"):
	case !l.take("do") && !l.take("fault"):
		err = fmt.Errorf("found %s in place of %s", clip(keyword), want)
	case l.atPair():
		err = fmt.Errorf("the name after %q is missing", keyword)
	default:
		name, err = l.word(fmt.Sprintf("the name after %q", keyword))
	}
	return keyword, name, err
}

func formatStep(step model.Step) string {
	switch step := step.(type) {
	case model.Action:
		return formatLane(step.Lane) + "do " + quote(step.Name) + arguments{values: step.Values}.String()
	case model.Fault:
		return formatFault(step)
	case model.Wait:
		return formatLane(step.Lane) + "wait"
	case model.Draw:
		return "draw" + arguments{values: []model.Value{step.Value}}.String()
	}
	return manualKeyword
}

func formatLane(lane model.Lane) (text string) {
	if lane.Caller != "" {
		text = "[" + quote(lane.Caller) + "] "
	}
	return text + strings.Repeat("> ", lane.Depth)
}

func withNote(text, note string) string {
	if words := strings.FieldsFunc(note, isBlank); len(words) > 0 {
		text += "  # " + strings.Join(words, " ")
	}
	return text
}

// arguments are the words that end the line of a step or an exception.
type arguments struct {
	targets  []string
	duration time.Duration
	values   []model.Value
	file     string
}

// target returns "" for one that was left out.
func (a arguments) target(i int) string {
	if i < len(a.targets) {
		return a.targets[i]
	}
	return ""
}

// parseArguments reads values, and with hasTargets also targets, a duration and a file, in any order.
func parseArguments(l *line, hasTargets bool) (a arguments, err error) {
	for hasFor := false; len(*l) > 0 && err == nil; {
		switch {
		case l.atPair():
			name, text, err := l.pair()
			if err != nil {
				return a, err
			}
			if hasTargets && name == "file" {
				if a.file != "" || text == "" {
					return a, errors.New("a fault may name one file, as in file=/data/log")
				}
				a.file = text
				continue
			}
			value, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return a, fmt.Errorf("the value %s of %s is not a whole number of 64 bits", clip(text), clip(name))
			}
			a.values = append(a.values, model.Value{Name: name, Value: value})
		case !hasTargets:
			return a, fmt.Errorf("found %s in place of name=value; a name with spaces or punctuation needs double quotes", clip((*l)[0].text))
		case l.take("for"):
			if hasFor {
				return a, errors.New(`a second "for"`)
			}
			hasFor = true
			a.duration, err = l.duration(`the time after "for"`)
		default:
			var target string
			target, err = l.word("a target")
			a.targets = append(a.targets, target)
		}
	}
	return a, err
}

// String puts a space before each word.
func (a arguments) String() string {
	var b strings.Builder
	for _, target := range a.targets {
		if target == "for" {
			b.WriteString(` "for"`)
		} else {
			b.WriteString(" " + quote(target))
		}
	}
	if a.duration != 0 {
		b.WriteString(" for " + a.duration.String())
	}
	for _, v := range a.values {
		fmt.Fprintf(&b, " %s=%d", quote(v.Name), v.Value)
	}
	if a.file != "" {
		b.WriteString(" file=" + quote(a.file))
	}
	return b.String()
}
