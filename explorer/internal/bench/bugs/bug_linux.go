package main

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

//go:embed bugs.txt
var table string

// A bug is a row of bugs.txt.
type bug struct {
	name     string
	setAside bool
	limit    time.Duration
	dir      string
	options  build.Options
	pkg      string
	test     string
	failure  *regexp.Regexp
}

func readBugs() (bugs []bug, _ error) {
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "#") || strings.TrimSpace(line) == "" {
			continue
		}
		b, err := parseBug(line)
		if err != nil {
			return nil, fmt.Errorf("bugs.txt: %q: %w", line, err)
		}
		b.setAside = len(bugs)%3 == 2
		bugs = append(bugs, b)
	}
	return bugs, nil
}

func parseBug(line string) (b bug, err error) {
	const columns = 6
	cells := strings.SplitN(line, "|", columns)
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	if len(cells) < columns || slices.Contains(cells, "") {
		return b, fmt.Errorf("a row needs %d columns", columns)
	}
	b = bug{name: cells[0], pkg: cells[3], test: cells[4]}
	where := strings.Fields(cells[2])
	b.dir = filepath.Join("workloads/libraries", where[0])
	for _, word := range where[1:] {
		if strings.HasSuffix(word, ".mod") {
			b.options.Override = []string{"-modfile=" + word}
		} else {
			b.options.Tags = append(b.options.Tags, word)
		}
	}
	if b.limit, err = time.ParseDuration(cells[1]); err != nil {
		return b, err
	}
	b.failure, err = regexp.Compile(cells[5])
	return b, err
}

func (b bug) isIn(r wire.Result) bool {
	return slices.ContainsFunc(slices.Concat(r.Failures, r.Later), func(f model.Failure) bool {
		return b.failure.MatchString(string(f.Kind) + ": " + f.Message)
	})
}
