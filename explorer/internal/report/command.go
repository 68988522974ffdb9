package report

import (
	"cmp"
	"strings"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/sweep"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/model/setting"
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
	words = append(words, setting.Args(r.Settings)...)
	words = append(words, each(r.Inputs().Args(), ShellQuote)...)
	if r.Kind == model.Nondeterminism {
		words = append(words, "--verify")
	}
	return strings.Join(words, " ")
}
