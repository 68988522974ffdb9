package corpus

import (
	"fmt"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// MaxReproducerSize is the size in bytes of the largest reproducer that is read or stored.
const MaxReproducerSize = 16 << 20

// A Reproducer is a script that makes a test fail, with all that it takes to run it.
type Reproducer struct {
	Package, Test string
	// Kind, Name and ID say which failure to expect. Name is the assertion's, invariant's or task's.
	// All three may be empty in a reproducer that a person wrote.
	Kind model.Kind
	Name string
	ID   string
	// Scenario loses its notes and the ranges of its values in a file: the engine reads neither.
	model.Scenario
	Settings model.Settings
	Inputs
	// Tags are the build tags that the test needs.
	Tags []string
	// Rate is how often the script failed under fresh noise when it was recorded.
	Rate Rate
	// Found is how often the runs of its sweep had the failure.
	Found Rate
	// Accepted is the link of the "known" line, if there is one: the report of a bug that has yet to be fixed.
	Accepted string
	// MarkedFixed is the user's word that the bug is fixed, so that only the steps need be retried.
	MarkedFixed bool
}

// A Rate says that Failed of Runs runs failed. The zero Rate was not measured.
type Rate struct {
	Failed, Runs int
}

// Reliable tells whether three runs in four failed, or more.
func (r Rate) Reliable() bool { return r.Runs > 0 && 4*r.Failed >= 3*r.Runs }

func (r Rate) String() string { return fmt.Sprintf("%d of %d", r.Failed, r.Runs) }

// Request returns the request that runs the reproducer. The worker must have been started with Inputs.
func (r *Reproducer) Request() wire.Request {
	return wire.Request{Test: r.Test, Settings: r.Settings, Scenario: r.Scenario}
}

// Body returns the reproducer's lines below its header.
func (r *Reproducer) Body() string {
	text := FormatScript(r.Steps)
	for _, exception := range r.Exceptions {
		text += formatException(exception) + "\n"
	}
	for _, hold := range r.Holds {
		text += withNote("hold "+quote(hold.Place), hold.Note) + "\n"
	}
	return text
}

// Format returns the text that ParseReproducer reads.
func (r *Reproducer) Format() string {
	var b strings.Builder
	fmt.Fprintf(&b, "seedsweep reproducer %d\n", reproducerVersion)
	line := func(keyword, rest string) { fmt.Fprintf(&b, "%-8s%s\n", keyword, rest) }
	line("test", quote(r.Package)+" "+quote(r.Test))
	if r.Name != "" {
		line("fails", quote(string(r.Kind))+" "+quote(r.Name))
	} else if r.Kind != "" {
		line("fails", quote(string(r.Kind)))
	}
	if r.ID != "" {
		line("id", quote(r.ID))
	}
	line("noise", FormatRecipe(r.Noise))
	if r.Rate.Runs > 0 {
		line("rate", r.Rate.String())
	}
	if r.Found.Runs > 0 {
		line("found", r.Found.String())
	}
	if len(r.Starts) > 0 {
		line("began", formatStarts(r.Starts))
	}
	for _, s := range statedSettings(r.Settings) {
		line("set", s[0]+"="+s[1])
	}
	for _, pair := range r.Env {
		key, value, _ := strings.Cut(pair, "=")
		line("env", quote(key)+"="+quote(value))
	}
	for _, flag := range r.Flags {
		line("flag", quote(flag))
	}
	if len(r.Tags) > 0 {
		line("tags", quote(strings.Join(r.Tags, ",")))
	}
	if !r.Scripted {
		line("steps", "seeded")
	}
	if r.Fixed != 0 {
		line("plain", formatAspects(r.Fixed))
	}
	if r.Accepted != "" {
		line("known", quoteLink(r.Accepted))
	}
	if r.MarkedFixed {
		b.WriteString("fixed\n")
	}
	if steps := r.Body(); steps != "" {
		b.WriteString("\n" + steps)
	}
	return b.String()
}

func formatStarts(starts []model.Start) string {
	return strings.Join(each(starts, func(s model.Start) string { return quote(s.Call) + "=" + s.At.String() }), " ")
}

// FormatScript returns the lines that a reproducer has for these steps.
func FormatScript(script []model.Step) string {
	// All times get the same number of decimals, so that they line up.
	decimals, latest := 3, time.Duration(0)
	for _, step := range script {
		at := model.TimeOf(step)
		latest = max(latest, at)
		if at%time.Microsecond != 0 {
			decimals = 9
		} else if at%time.Millisecond != 0 {
			decimals = max(decimals, 6)
		}
	}
	width := len(formatTime(latest, decimals))
	var b strings.Builder
	open := nesting{}
	for _, step := range script {
		if open.isStrayWait(step) { // the shrinker has removed its action
			continue
		}
		at := ""
		if model.Timed(step) {
			at = formatTime(model.TimeOf(step), decimals)
		}
		fmt.Fprintf(&b, "%*s  %s\n", width, at, formatStep(step))
		for _, damage := range model.DamageOf(step) {
			fmt.Fprintf(&b, "%*s    %s\n", width, "", formatDamage(damage))
		}
	}
	return b.String()
}

func formatTime(t time.Duration, decimals int) string {
	fraction := fmt.Sprintf("%09d", t%time.Second)
	return fmt.Sprintf("%d.%ss", t/time.Second, fraction[:decimals])
}
