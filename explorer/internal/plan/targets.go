package plan

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A finder makes the runs that tell what a binary's tests are.
type finder struct {
	Query
	binary *build.Binary
	pool   *runner.Pool
}

func newFinder(q Query, binary *build.Binary) finder {
	return finder{Query: q, binary: binary, pool: runner.New(binary, q.Inputs, q.Workers)}
}

// targetsOf returns the binary's workloads and ordinary tests that the query's pattern selects.
func targetsOf(ctx context.Context, q Query, binary *build.Binary) ([]Target, error) {
	f := newFinder(q, binary)
	defer f.pool.Close()
	tests, err := f.pool.Tests(ctx)
	if err != nil {
		return nil, err
	}
	found := make([][]Target, len(tests))
	err = runner.Each(ctx, f.pool.Size(), len(tests), func(ctx context.Context, i int) (err error) {
		if q.enters(tests[i]) {
			found[i], err = f.targetsIn(ctx, tests[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

// Workload returns the plan for a test of the binary that calls explorer.Test: that test first, and
// then any other builds of it that its kept reproducers need.
func Workload(ctx context.Context, q Query, binary *build.Binary, w wire.Workload) (*Plan, error) {
	f := newFinder(q, binary)
	defer f.pool.Close()
	all, err := f.discover(ctx, w.Test)
	if err != nil {
		return nil, err
	}
	target, err := f.workload(ctx, w, all)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Targets: []Target{target}}
	kept, _ := corpus.ReadKept(binary.Package.Dir) // Unclaimed reports the damaged ones
	kept = slices.DeleteFunc(kept, func(k corpus.Saved) bool { return k.Test != w.Test })
	return plan, plan.place(ctx, q, binary, kept)
}

// request asks for seed 0 with no lag.
func (f finder) request(test string, mode wire.Mode) wire.Request {
	settings := f.Settings
	settings.MaxLag = 0
	return wire.Request{Test: test, Mode: mode, Settings: settings, Scenario: model.FromSeed(0)}
}

// targetsIn returns the selected workloads of a top-level test, or else what is selected of the test itself.
func (f finder) targetsIn(ctx context.Context, test string) ([]Target, error) {
	workloads, err := f.discover(ctx, test)
	if err != nil {
		return nil, err
	}
	var targets []Target
	for _, w := range workloads {
		if !f.enters(w.Test) {
			continue
		}
		target, err := f.workload(ctx, w, workloads)
		if err != nil {
			return nil, err
		}
		targets = append(targets, target)
	}
	switch {
	case len(targets) > 0:
		return targets, nil
	case f.Run.selects(test) && len(workloads) > 0: // --skip has left them all out
		return nil, nil
	case f.Run.selects(test):
		return []Target{{Binary: f.binary, Test: test, Settings: f.Settings}}, nil
	}
	return f.subtests(ctx, test)
}

// discover returns the workloads in a top-level test, each once and in order of name.
func (f finder) discover(ctx context.Context, test string) ([]wire.Workload, error) {
	p := f.binary.Package
	if !p.UsesExplorer {
		return nil, nil
	}
	result, err := f.pool.Run(ctx, f.request(test, wire.Discover))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", test, err)
	}
	stopped := result.Skipped || result.Error != "" || len(result.Failures) > 0
	meant := len(result.Lacks) > 0 || slices.ContainsFunc(p.Tests, func(t build.TestFunc) bool {
		return t.Name == test && (t.CallsExplorer || t.HelperCalls && stopped)
	})
	if len(result.Workloads) == 0 && meant {
		// It skipped, failed or could not run on the way to its workload, which a sweep will show.
		return []wire.Workload{{Test: test}}, nil
	}
	if len(result.Workloads) > 0 {
		// What failed may have been on the way to another workload, so it is swept as one.
		for _, failure := range slices.Concat(result.Failures, result.Later) {
			result.Workloads = append(result.Workloads, wire.Workload{Test: strings.TrimSuffix(test+"/"+failure.Subtest, "/")})
		}
		if result.Error != "" {
			result.Workloads = append(result.Workloads, wire.Workload{Test: test})
		}
	}
	// Parallel subtests reach their workloads in a seeded order.
	slices.SortStableFunc(result.Workloads, func(a, b wire.Workload) int { return strings.Compare(a.Test, b.Test) })
	return slices.CompactFunc(result.Workloads, func(a, b wire.Workload) bool { return a.Test == b.Test }), nil
}

func (f finder) workload(ctx context.Context, w wire.Workload, all []wire.Workload) (Target, error) {
	target := Target{Binary: f.binary, Test: w.Test, Workload: true, Expect: w.Expect, Settings: f.Settings}
	for _, other := range all {
		if strings.HasPrefix(other.Test, w.Test+"/") {
			target.Inner = append(target.Inner, other.Test)
		}
	}
	if f.Settings.MaxLag == 0 {
		return target, nil
	}
	result, err := f.pool.Run(ctx, f.request(w.Test, wire.Probe))
	if err != nil {
		return Target{}, fmt.Errorf("%s: %w", w.Test, err)
	}
	if result.ByHand {
		f.Log.Debug("no lag, since it advances the world by hand", zap.String("test", w.Test))
		target.Settings.MaxLag = 0
	}
	return target, nil
}

// subtests returns the subtests of an ordinary test that the pattern selects. Only a run shows what
// subtests there are, and one that fails may not reach them all, so a name that is spelled out is tried too.
func (f finder) subtests(ctx context.Context, test string) (targets []Target, _ error) {
	var names []string
	patterns := f.Run.matching(test)
	// A run of all the subtests may take far longer than the one that is wanted.
	if slices.ContainsFunc(patterns, func(levels []*regexp.Regexp) bool { return slices.ContainsFunc(levels[1:], matchesOthers) }) {
		run, err := f.pool.Run(ctx, f.request(test, wire.Probe))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", test, err)
		}
		names = run.Subtests
	}
	for _, levels := range patterns {
		name := test
		for _, level := range levels[1:] {
			name += "/" + spelledBy(level)
		}
		if slices.Contains(names, name) {
			continue
		}
		result, err := f.pool.Run(ctx, f.request(name, wire.Probe))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if result.Error == "" {
			names = append(names, name)
		}
	}
	slices.Sort(names) // a test before its subtests
	for _, name := range slices.Compact(names) {
		covered := slices.ContainsFunc(targets, func(t Target) bool { return strings.HasPrefix(name, t.Test+"/") })
		if f.Run.selects(name) && !f.skips(name) && !covered {
			targets = append(targets, Target{Binary: f.binary, Test: name, Settings: f.Settings})
		}
	}
	return targets, nil
}

var escape = regexp.MustCompile(`\\([[:punct:]])`)

// spelledBy returns the name that a level of a pattern stands for, without anchors and escapes.
func spelledBy(level *regexp.Regexp) string {
	text := strings.TrimPrefix(level.String(), "^")
	if !strings.HasSuffix(text, `\$`) {
		text = strings.TrimSuffix(text, "$")
	}
	return escape.ReplaceAllString(text, "$1")
}

// matchesOthers tells whether a level of a pattern may match any name but the one that it spells.
func matchesOthers(level *regexp.Regexp) bool {
	return level.String() != "^"+regexp.QuoteMeta(spelledBy(level))+"$"
}
