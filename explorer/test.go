//go:build !seedsweep

package explorer

import (
	"context"
	"runtime"
	"testing"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/explorer/build"
	"github.com/seedsweep/seedsweep/explorer/internal/gotest"
	"github.com/seedsweep/seedsweep/explorer/plan"
	"github.com/seedsweep/seedsweep/explorer/pool"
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
// The simulated test gets go test's build flags, -short, its own flags, and the environment variables that
// it reads, but for those that describe the host, such as HOME and PATH.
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
	simulated, err := gotest.SimulatedCopy()
	if err != nil {
		t.Fatal(report.Error(err))
	}
	if simulated.Caveat != "" {
		t.Log(simulated.Caveat)
	}
	env := gotest.NewEnvironment()
	test, err := sweepWithVariables(t.Context(), simulated.Binary, t.Name(), o, env)
	if err != nil {
		t.Fatal(report.Error(err))
	}
	switch {
	case test.Unexpected() || len(test.Errors) > 0 || len(test.Missing) > 0:
		t.Error("\n" + env.Report(test))
	case test.Status == sweep.Skipped:
		t.Skip(report.Plain(test.Skip))
	default:
		t.Log("\n" + env.Report(test))
	}
}

// sweepWithVariables sweeps the test until its runs have had every variable that they read.
func sweepWithVariables(ctx context.Context, binary *build.Binary, name string, o options, env *gotest.Environment) (*sweep.Test, error) {
	for {
		read, err := variablesRead(ctx, binary, name, env.Env())
		if err != nil {
			return nil, err
		}
		if !env.Learn(read) {
			break
		}
	}
	for {
		test, err := sweepTest(ctx, binary, name, o, env.Env())
		if err != nil || !env.Learn(test.Variables) {
			return test, err
		}
	}
}

// variablesRead returns the variables that the first seeds read. Those are usually all, so one sweep will do.
func variablesRead(ctx context.Context, binary *build.Binary, name string, env []string) (read []string, _ error) {
	const seeds = 2
	workers := pool.New(binary, env, 1)
	defer workers.Close()
	settings := settingsFor(binary)
	settings.Stall = 0 // it may step the world by hand
	results, err := workers.Batch(ctx, wire.Request{Test: name, Settings: settings, Recipe: wire.Recipe{{}}, Runs: seeds})
	for _, result := range results {
		read = append(read, result.Variables...)
	}
	return read, err
}

func sweepTest(ctx context.Context, binary *build.Binary, name string, o options, env []string) (*sweep.Test, error) {
	workers, log := runtime.GOMAXPROCS(0), zap.NewNop()
	query := plan.Query{Settings: settingsFor(binary), Env: env, Workers: workers, Log: log}
	target, err := plan.Workload(ctx, query, binary, wire.Workload{Test: name, Expect: o.expect})
	if err != nil {
		return nil, err
	}
	tests, err := sweep.Run(ctx, []plan.Target{target}, sweep.Options{Seeds: sweep.FirstSeeds(uint64(o.seeds)), Env: env, Workers: workers, Log: log})
	if err != nil {
		return nil, err
	}
	return tests[0], nil
}

func settingsFor(binary *build.Binary) wire.Settings {
	settings := wire.DefaultSettings()
	settings.Race = binary.Race()
	return settings
}
