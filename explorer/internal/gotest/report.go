package gotest

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/report"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
)

var (
	secretName = regexp.MustCompile(`(?i)TOKEN|SECRET|PASS|PWD|KEY|CREDENTIAL|AUTH|PRIVATE|COOKIE|SESSION|SIGNATURE|CERT|WEBHOOK|DSN|JWT|(^|_)PAT($|_)`)
	// secretValue is an address with a password in it.
	secretValue = regexp.MustCompile(`(?i):[^/@\s]+@|password=`)
)

func looksSecret(name, value string) bool {
	return secretName.MatchString(name) || secretValue.MatchString(value)
}

// Report returns the text of a test that was swept with Inputs. It may end up in a public log, so it has no
// value that looks secret or that nobody asked for by name: its commands take those from the shell.
func (e *Environment) Report(test *result.Test) string {
	_, hiddenFlags := withoutSecretFlags(e.args)
	r := redactor{hidden: e.hidden(), flags: e.args}
	printed := *test
	printed.Failures = nil
	for _, f := range test.Failures {
		printed.Failures = append(printed.Failures, r.failure(*f))
	}
	if len(test.Failures) > 0 {
		printed.Notes = slices.Concat(test.Notes, leftOut("--env", r.hidden), leftOut("--test-flag", hiddenFlags))
	}
	var text strings.Builder
	report.Printer{Out: &text, Program: "explore"}.Test(&printed)
	return r.expandable(text.String())
}

// hidden returns the names of the variables whose values are not to be shown.
func (e *Environment) hidden() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(e.passed)) {
		if !e.passed[name] || looksSecret(name, valueIn(e.host, name)) {
			names = append(names, name)
		}
	}
	return names
}

func withoutSecretFlags(args []string) (kept, secret []string) {
	for _, arg := range args {
		name, value, hasValue := strings.Cut(arg, "=")
		if hasValue && looksSecret(name, value) {
			secret = append(secret, name)
		} else {
			kept = append(kept, arg)
		}
	}
	return kept, secret
}

func leftOut(flag string, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{"values that may be secret are not shown; give a replay these with " + flag + ": " + strings.Join(names, " ")}
}

// A redactor takes secrets out of failures.
type redactor struct {
	hidden []string
	// flags are this process's. Those of a kept reproducer are public already.
	flags []string
}

func (r redactor) failure(f result.Finding) *result.Finding {
	f.Env = r.env(f.Env, true)
	f.Flags = r.shownFlags(f.Flags)
	f.Reproducer = r.reproducer(f.Reproducer)
	f.Variants = slices.Clone(f.Variants)
	for i, variant := range f.Variants {
		f.Variants[i].Reproducer = r.reproducer(variant.Reproducer)
	}
	return &f
}

func (r redactor) reproducer(original *corpus.Reproducer) *corpus.Reproducer {
	if original == nil {
		return nil
	}
	changed := *original
	changed.Env = r.env(original.Env, false)
	changed.Flags = r.shownFlags(original.Flags)
	return &changed
}

func (r redactor) shownFlags(flags []string) []string {
	if slices.Equal(flags, r.flags) {
		flags, _ = withoutSecretFlags(flags)
	}
	return flags
}

// env leaves out the hidden variables, or for a command refers to the shell's.
func (r redactor) env(env []string, forCommand bool) (shown []string) {
	for _, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		switch {
		case !slices.Contains(r.hidden, name):
			shown = append(shown, pair)
		case forCommand && shellName.MatchString(name):
			shown = append(shown, name+"=$"+name)
		}
	}
	return shown
}

// expandable undoes the printer's quoting of each reference to the shell's variables.
func (r redactor) expandable(text string) string {
	for _, name := range r.hidden {
		text = strings.ReplaceAll(text, "--env "+report.ShellQuote(name+"=$"+name), "--env "+name+`="$`+name+`"`)
	}
	return text
}
