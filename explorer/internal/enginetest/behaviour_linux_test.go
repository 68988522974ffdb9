package enginetest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/seedsweep/seedsweep/explorer/internal/runner/worker"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

func TestBehaviour(t *testing.T) {
	for _, entry := range must(os.ReadDir("testdata")) {
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			config := compile(t, entry.Name())
			w := start(t, config)
			config.Env = []string{"GOGC=1", "GODEBUG=cpu.aes=off"}
			other := start(t, config)
			for _, x := range expectations(config.PackageDir) {
				t.Run(x.request.Test, func(t *testing.T) { x.check(t, w, other) })
			}
		})
	}
}

func (x expectation) check(t *testing.T, w, other *worker.Worker) {
	if x.program {
		other = w
	}
	probe := x.request
	probe.Mode, probe.Runs, probe.Settings.MaxLag = wire.Probe, 1, 0
	if x.request.Runs > 3 && run(t, w, probe)[0].ByHand {
		x.request.Settings.MaxLag = 0
	}
	results := run(t, w, x.request)
	x.request.Trace = true
	again := run(t, other, x.request)

	failed, goals := 0, map[string]bool{}
	for seed, r := range results {
		if x.err != "" && strings.Contains(r.Error, x.err) {
			continue
		}
		if r.Error != "" || r.Skipped || x.err != "" {
			t.Fatalf("seed %d did not run: %s%s", seed, r.Error, r.Skip)
		}
		if x.kind != model.Memory && (r.Summary != again[seed].Summary || len(r.Failures) != len(again[seed].Failures)) {
			t.Fatalf("seed %d does not repeat:\n%+v\n%+v\n%s", seed, r.Summary, again[seed].Summary, describe(again[seed]))
		}
		for _, g := range r.Goals {
			goals[g.Name] = goals[g.Name] || g.Hit
		}
		if len(r.Failures) > 0 {
			failed++
		}
		if len(r.Failures) > 0 && !x.matches(r.Failures[len(r.Failures)-1]) || len(r.Failures) == 0 && x.always {
			t.Fatalf("seed %d: want %s %q %s, got:\n%s", seed, x.kind, x.text, x.guilty, describe(again[seed]))
		}
	}
	if x.kind != "" && !x.always && (failed == 0 || failed == len(results)) {
		t.Errorf("%d of %d seeds failed, want some", failed, len(results))
	}
	for name, hit := range goals {
		if !hit {
			t.Errorf("no seed hit %q", name)
		}
	}
}

func (x expectation) matches(f model.Failure) bool {
	guilty := func(frame model.Frame) bool { return strings.Contains(frame.Function, x.guilty) }
	return f.Kind == x.kind && strings.Contains(f.Message, x.text) &&
		(x.guilty == "" || len(f.Stacks) > 0 && slices.ContainsFunc(f.Stacks[0].Frames, guilty))
}

func describe(r wire.Result) string {
	var b strings.Builder
	events := slices.DeleteFunc(slices.Clone(r.Events), func(e model.Event) bool { return e.Kind == model.SwitchEvent })
	for _, e := range events[max(0, len(events)-30):] {
		fmt.Fprintln(&b, e.Time, e.Node, e.Kind, e.Details)
	}
	for _, f := range r.Failures {
		fmt.Fprintf(&b, "%s: %s\n", f.Kind, f.Message)
		for _, s := range f.Stacks[:min(8, len(f.Stacks))] {
			fmt.Fprintf(&b, "  %s [%s]\n", s.Goroutine, s.State)
			for _, frame := range s.Frames[:min(12, len(s.Frames))] {
				fmt.Fprintf(&b, "    %s:%d\n", frame.Function, frame.Line)
			}
		}
	}
	return b.String() + r.Error
}
