package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// A SyntaxError is a mistake on one line of a reproducer.
type SyntaxError struct {
	// Line counts from 1.
	Line int
	Err  error
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *SyntaxError) Unwrap() error { return e.Err }

var errNotReproducer = errors.New(`not a reproducer: it does not start with "seedsweep reproducer" and a number`)

// ReadReproducer reads a reproducer file. Its errors name the file.
func ReadReproducer(path string) (*Reproducer, error) {
	data, err := readFile(path, MaxReproducerSize)
	if err != nil {
		return nil, err
	}
	r, err := ParseReproducer(string(data))
	return r, inFile(path, err)
}

// ParseReproducer reads the text of a reproducer. Line endings, a byte order mark, spacing and comments
// change nothing.
func ParseReproducer(text string) (*Reproducer, error) {
	if len(text) > MaxReproducerSize {
		return nil, errTooLarge(MaxReproducerSize)
	}
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return nil, errors.New("this file is UTF-16; save it as UTF-8")
	}
	p := parser{Reproducer: Reproducer{Settings: impliedSettings, Scenario: model.Scenario{Scripted: true}}, seen: map[string]bool{}, nesting: nesting{}}
	for text := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		p.lineNumber++
		if err := p.line(strings.TrimSuffix(text, "\n")); err != nil {
			return nil, &SyntaxError{Line: p.lineNumber, Err: err}
		}
	}
	switch {
	case !p.started:
		return nil, errNotReproducer
	case !p.seen["test"]:
		return nil, errors.New(`the line "test PACKAGE TEST" is missing`)
	case p.MarkedFixed && p.Accepted != "":
		return nil, errors.New(`a bug is either "known" or "fixed"; remove one of those lines`)
	case !p.seen["noise"]:
		return nil, errors.New(`the line "noise RECIPE" is missing; "noise 0" will do`)
	}
	// Files of format 2 were written with the variable too, before there was a flag line.
	p.Inputs = p.Inputs.Migrate()
	return &p.Reproducer, nil
}

type parser struct {
	Reproducer
	started    bool
	version    int
	lineNumber int
	seen       map[string]bool
	// now is the time of the last step.
	now     time.Duration
	nesting nesting
}

// knownLine has a bare link, in which "#" starts no comment.
var knownLine = regexp.MustCompile(`^[\s\x{feff}]*known\s+([^\s"#]\S*)\s*(\s#.*)?$`)

func (p *parser) line(text string) error {
	if match := knownLine.FindStringSubmatch(text); match != nil {
		text = "known " + strconv.Quote(match[1])
	}
	l, err := split(text)
	switch {
	case err != nil && !p.started:
		return errNotReproducer
	case err != nil || len(l) == 0:
		return err
	case !p.started:
		p.started = true
		err = p.parseVersion(&l)
	case l.take("switch"):
		err = p.exception(&l, false)
	case l.take("delay"):
		err = p.exception(&l, true)
	case l.take("hold"):
		err = p.hold(&l)
	case l.take("damage"):
		err = p.damage(&l)
	case l.take(manualKeyword):
		p.Steps = append(p.Steps, model.Loss{})
	case l[0].quoted || l[0].text == "draw" || strings.ContainsAny(l[0].text[:1], "0123456789.+-[>"):
		err = p.step(&l)
	default:
		err = p.header(&l)
	}
	if err == nil && !p.Scripted && len(p.Steps) > 0 {
		return errors.New(`a reproducer has either "steps seeded" or steps of its own`)
	}
	return cmp.Or(err, l.end())
}

func (p *parser) parseVersion(l *line) error {
	if !l.take("seedsweep") || !l.take("reproducer") {
		return errNotReproducer
	}
	text, _ := l.word("the format")
	version, err := strconv.Atoi(text)
	if err != nil {
		return errNotReproducer
	}
	p.version = version
	if version == 1 {
		p.Settings.Disk = model.StrictDisk // the only one that there was
	}
	return checkVersion("reproducer", version, reproducerVersion)
}

func (p *parser) header(l *line) error {
	keyword, err := l.word("a keyword or a time")
	if err != nil {
		return err
	}
	if p.seen[keyword] && keyword != "set" && keyword != "env" && keyword != "flag" {
		return fmt.Errorf("a second %s line", clip(keyword))
	}
	p.seen[keyword] = true
	switch keyword {
	case "test":
		if p.Package, err = l.word("the package"); err == nil {
			p.Test, err = l.word("the test's name, after the package,")
		}
	case "fails":
		var kind string
		if kind, err = l.word("the kind of failure"); err == nil && len(*l) > 0 {
			p.Name, err = l.word("the failure's name")
		}
		p.Kind = model.Kind(kind)
	case "id":
		p.ID, err = l.word("the id")
	case "noise":
		p.Noise, err = parseNoise(l)
	case "rate":
		p.Rate, err = parseRate(l)
	case "found":
		p.Found, err = parseRate(l)
	case "began":
		err = eachPair(l, p.addStart)
	case "fixed":
		p.MarkedFixed = true
	case "set":
		err = eachPair(l, func(name, value string) error { return applySetting(&p.Settings, name, value) })
	case "env":
		err = eachPair(l, p.addEnv)
	case "flag":
		err = p.addFlag(l)
	case "tags":
		var tags string
		tags, err = l.word("build tags, with commas")
		p.Tags = strings.Split(tags, ",")
	case "plain":
		err = p.aspects(l)
	case "known":
		if p.Accepted, err = l.word("a link to the bug's report"); err == nil && p.Accepted == "" {
			err = errors.New("the link is empty")
		}
	case "steps":
		p.Scripted = false
		if !l.take("seeded") {
			err = errors.New(`only "seeded" may follow "steps"`)
		}
	case "do", "fault", "wait":
		err = fmt.Errorf("a step starts with its time, as in \"1.5s %s ...\"", keyword)
	default:
		err = fmt.Errorf("%s is neither a time such as 1.5s nor one of test, fails, id, noise, rate, found, began, set, env, flag, tags, steps, plain, known, fixed, draw, damage, switch, delay, hold", clip(keyword))
	}
	return err
}

func (p *parser) addStart(call, text string) error {
	at, err := parseDuration(text)
	if n := len(p.Starts); err == nil && n > 0 && at < p.Starts[n-1].At {
		err = errors.New("the calls go in order of time")
	}
	p.Starts = append(p.Starts, model.Start{Call: call, At: at})
	return err
}

func (p *parser) addEnv(name, value string) error {
	if name == "" || strings.Contains(name, "=") || strings.Contains(name+value, "\x00") {
		return fmt.Errorf("%s cannot be in an environment", clip(name+"="+value))
	}
	p.Env = append(p.Env, name+"="+value)
	return nil
}

func (p *parser) addFlag(l *line) error {
	flag, err := l.word("the test's flag")
	if strings.Contains(flag, "\x00") {
		return fmt.Errorf("%s cannot be an argument", clip(flag))
	}
	p.Flags = append(p.Flags, flag)
	return err
}

// eachPair reads one or more name=value, up to the end of the line.
func eachPair(l *line, f func(name, value string) error) error {
	for first := true; first || len(*l) > 0; first = false {
		name, value, err := l.pair()
		if err != nil {
			return err
		}
		if err := f(name, value); err != nil {
			return err
		}
	}
	return nil
}

func parseNoise(l *line) (model.Recipe, error) {
	var words []string
	for _, t := range *l {
		words = append(words, t.text)
	}
	*l = nil
	// split has cut each arrow in two.
	return ParseRecipe(strings.ReplaceAll(strings.Join(words, " "), "- >", "->"))
}

func parseRate(l *line) (Rate, error) {
	number := func() int {
		text, _ := l.word("a number")
		n, err := strconv.Atoi(text)
		if err != nil {
			return -1
		}
		return n
	}
	failed, of, runs := number(), l.take("of"), number()
	if !of || failed < 0 || runs < max(1, failed) {
		return Rate{}, errors.New(`a rate is failures of runs, as in "rate 31 of 200"`)
	}
	return Rate{Failed: failed, Runs: runs}, nil
}
