package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Pattern selects tests as go test's -run does: it has alternatives, each with one unanchored
// regular expression for each level of a test's name.
type Pattern struct {
	text         string
	alternatives [][]*regexp.Regexp
}

// ParsePattern reads the value of --run or --skip.
func ParsePattern(text string) (*Pattern, error) {
	p := &Pattern{text: strings.TrimSpace(text)}
	// Package testing turns the spaces of a subtest's name into underscores.
	underscored := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return '_'
		}
		return r
	}, p.text)
	for _, alternative := range splitOutsideGroups(underscored, '|') {
		var levels []*regexp.Regexp
		for _, level := range splitOutsideGroups(strings.TrimRight(alternative, "/"), '/') {
			re, err := regexp.Compile(level)
			if err != nil {
				return nil, fmt.Errorf("%q: %w", text, err)
			}
			levels = append(levels, re)
		}
		p.alternatives = append(p.alternatives, levels)
	}
	return p, nil
}

func (p *Pattern) String() string { return p.text }

// NamesSubtests tells whether the pattern has more than one level anywhere.
func (p *Pattern) NamesSubtests() bool {
	return slices.ContainsFunc(p.alternatives, func(levels []*regexp.Regexp) bool { return len(levels) > 1 })
}

// Spells tells whether the pattern is the test's very name, rather than something that matches it.
func (p *Pattern) Spells(name string) bool { return p.text == name || p.text == regexp.QuoteMeta(name) }

// splitOutsideGroups splits a regular expression at each separator that is not escaped or in brackets.
func splitOutsideGroups(text string, separator byte) []string {
	var parts []string
	start := 0
	depth := 0
	inClass := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}

// matching returns the alternatives that match name as far as both have levels.
func (p *Pattern) matching(name string) (matching [][]*regexp.Regexp) {
	parts := strings.Split(name, "/")
	for _, levels := range p.alternatives {
		n := min(len(levels), len(parts))
		if slices.EqualFunc(levels[:n], parts[:n], (*regexp.Regexp).MatchString) {
			matching = append(matching, levels)
		}
	}
	return matching
}

// enters tells whether go test would start the test, if only to look for subtests that match.
// A nil pattern enters every test.
func (p *Pattern) enters(name string) bool { return p == nil || len(p.matching(name)) > 0 }

// selects tells whether go test would run the test with all of its subtests.
func (p *Pattern) selects(name string) bool {
	return p == nil || slices.ContainsFunc(p.matching(name), func(levels []*regexp.Regexp) bool {
		return len(levels) <= strings.Count(name, "/")+1
	})
}
