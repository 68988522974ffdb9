// Package runnertest has workers that start no process, for tests of the code that drives them.
package runnertest

import (
	"context"

	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// Binary returns a binary that only fake workers can run.
func Binary() *build.Binary { return &build.Binary{Package: &build.Package{Path: "example.com/fake"}} }

// Starter returns a starter of workers that call run for each run, with a request for that one alone.
// Calls may be concurrent.
func Starter(run func(runner.Spec, wire.Request) wire.Result) runner.Starter {
	return func(spec runner.Spec) runner.Worker { return fake{spec, run} }
}

type fake struct {
	spec runner.Spec
	run  func(runner.Spec, wire.Request) wire.Result
}

func (f fake) Run(_ context.Context, request wire.Request) (results []wire.Result, _ error) {
	for i := range request.Size() {
		results = append(results, f.run(f.spec, request.Part(i, i+1)))
	}
	return results, nil
}

func (fake) Tests(context.Context) ([]string, error) { return nil, nil }

func (fake) Close() {}
