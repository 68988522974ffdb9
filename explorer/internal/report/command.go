package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/sweep"
	"github.com/seedsweep/seedsweep/internal/model"
)

// replayByID returns the command that replays a failure from the corpus.
func (p Printer) replayByID(r corpus.Record) string {
	command := p.Program + " replay " + r.ID
	if p.Corpus != corpus.DefaultDir {
		command += " --corpus " + ShellQuote(p.Corpus)
	}
	return command
}

// replayAlone returns a command that needs no record, or "" if there is none.
func (p Printer) replayAlone(f *sweep.Failure) string {
	switch {
	case f.Count > 0:
		return p.replayByRecipe(f.Record)
	case f.Kept != "" || f.ReproducerPath != "":
		return p.Program + " replay " + ShellQuote(cmp.Or(f.Kept, f.ReproducerPath))
	}
	return ""
}

// replayByRecipe returns a command that replays a failure with nothing but the source.
func (p Printer) replayByRecipe(r corpus.Record) string {
	var words []string
	for _, pair := range build.VariablesOf(r.Build) {
		name, value, _ := strings.Cut(pair, "=")
		words = append(words, name+"="+ShellQuote(value))
	}
	words = append(words, p.Program, "replay", corpus.FormatRecipe(r.Recipe), "--run", ShellQuote(plan.Quote(r.Test)), ShellQuote(r.Package))
	words = append(words, settingFlags(r.Settings)...)
	for _, pair := range r.Env {
		words = append(words, "--env", ShellQuote(pair))
	}
	if r.Kind == model.Nondeterminism {
		words = append(words, "--verify")
	}
	return strings.Join(words, " ")
}

// settingFlags returns the flags that turn the default settings into s.
func settingFlags(s model.Settings) (flags []string) {
	defaults := model.DefaultSettings()
	for _, flag := range []struct {
		name            string
		value, standard any
	}{
		{"stall", s.Stall, defaults.Stall},
		{"max-steps", s.MaxSteps, defaults.MaxSteps},
		{"max-work", s.MaxWork, defaults.MaxWork},
		{"timeout", s.Timeout, defaults.Timeout},
		{"hang", s.Hang, defaults.Hang},
		{"memory", Size(s.Memory), Size(defaults.Memory)},
	} {
		if flag.value != flag.standard {
			flags = append(flags, "--"+flag.name, strings.Replace(fmt.Sprint(flag.value), "µ", "u", 1))
		}
	}
	if s.Leaks {
		flags = append(flags, "--leaks")
	}
	if s.Race {
		flags = append(flags, "--race")
	}
	return flags
}

// Size returns a number of bytes exactly, in the largest unit that divides it.
func Size(bytes int64) string {
	unit := ""
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if bytes == 0 || bytes%1024 != 0 {
			break
		}
		bytes, unit = bytes/1024, larger
	}
	return fmt.Sprint(bytes, unit)
}
