//go:build !seedsweep

package explorer

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/explorer/build"
	"github.com/seedsweep/seedsweep/explorer/plan"
	"github.com/seedsweep/seedsweep/explorer/report"
	"github.com/seedsweep/seedsweep/explorer/sweep"
	"github.com/seedsweep/seedsweep/explorer/worker"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

// Test runs a workload in the simulation.
//
// Under the explore command that is one run. Under plain go test, Test builds the package's tests again
// for the simulation, with the go command on PATH, replays the reproducers kept under
// testdata/seedsweep, and sweeps the calling test over the seeds 0..100
// (see [Seeds]). It fails t with each distinct failure and the command that replays it, and writes nothing
// into the package's folder. Where the simulation does not run, it skips.
//
// The whole of the calling test is run again for each seed, so a test should call Test once.
func Test(t *testing.T, workload func(*sim.World), options ...Option) {
	t.Helper()
	if !worker.Supported {
		t.Skip(worker.ErrPlatform)
	}
	o := newOptions(options)
	if o.seeds <= 0 {
		t.Fatalf("explorer.Seeds(%d): a sweep needs at least one seed", o.seeds)
	}
	test, err := sweepTest(t.Context(), t.Name(), o)
	if err != nil {
		t.Fatal(report.Error(err))
	}
	var text strings.Builder
	report.Printer{Out: &text, Program: "explore"}.Test(test)
	switch {
	case test.Unexpected() || len(test.Errors) > 0 || len(test.Missing) > 0:
		t.Error("\n" + text.String())
	case test.Status == sweep.Skipped:
		t.Skip(report.Plain(test.Skip))
	default:
		t.Log("\n" + text.String())
	}
}

func sweepTest(ctx context.Context, name string, o options) (*sweep.Test, error) {
	binary, err := simulatedCopy()
	if err != nil {
		return nil, err
	}
	workers, log := runtime.GOMAXPROCS(0), zap.NewNop()
	query := plan.Query{Settings: wire.DefaultSettings(), Workers: workers, Log: log}
	target, err := plan.Workload(ctx, query, binary, wire.Workload{Test: name, Expect: o.expect})
	if err != nil {
		return nil, err
	}
	tests, err := sweep.Run(ctx, target.Targets, sweep.Options{Seeds: sweep.FirstSeeds(uint64(o.seeds)), Workers: workers, Log: log})
	if err != nil {
		return nil, err
	}
	return tests[0], nil
}

// packageDir is where go test starts a test binary, read before any test can leave it. If that fails,
// the empty string stands for the working directory.
var packageDir, _ = os.Getwd()

// simulatedCopy returns this test binary as built for the simulation. It lasts as long as the process.
var simulatedCopy = sync.OnceValues(func() (*build.Binary, error) {
	return build.One(context.Background(), packageDir, ".", build.Options{Tags: buildTags()}, zap.NewNop())
})

// buildTags returns the tags that this test binary was built with.
func buildTags() []string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "-tags" {
				return strings.Split(setting.Value, ",")
			}
		}
	}
	return nil
}
