// Search measures how many runs it takes to find failures that lie deep, beside two baselines.
package main

import (
	"context"
	"flag"
	"fmt"
	"strconv"

	"github.com/seedsweep/seedsweep/explorer/internal/bench/harness"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/model/setting"
	"github.com/seedsweep/seedsweep/internal/wire"
)

var (
	starts  = flag.Int("starts", 21, "searches of each problem")
	limit   = flag.Int("limit", 20_000, "runs after which a search gives up")
	pattern = flag.String("run", "", "regexp of problems")
	pkg     = flag.String("package", harness.Testdata+"deep", "the package of the problems")
	only    = flag.String("policy", "", "one policy to measure: guided, moonpool or seeds")
)

var policies = []struct {
	name  string
	start func(salt uint64) harness.Policy
}{
	{"guided", harness.Guided},
	{"moonpool", func(salt uint64) harness.Policy {
		return &moonpool{seeds: seeds{salt << 32}, byGoal: map[string]*bucket{}}
	}},
	{"seeds", func(salt uint64) harness.Policy { return &seeds{salt << 32} }},
}

func main() {
	harness.Main(func(ctx context.Context, _ string) error {
		suite, err := harness.Open(ctx, "", *pkg, *pattern)
		if err != nil {
			return err
		}
		defer suite.Close()
		binary, err := suite.Binary.Instrumented(ctx, true, false)
		if err != nil {
			return err
		}
		workers := runner.New(binary, setting.Inputs{}, suite.Pool.Size())
		defer workers.Close()
		fmt.Printf("Median runs to the first failure, over %d starts:\n", *starts)
		for _, test := range suite.Tests {
			fmt.Printf("%-28s", test)
			for _, p := range policies {
				if *only != "" && *only != p.name {
					continue
				}
				text, err := measure(ctx, workers, test, p.start)
				if err != nil {
					return err
				}
				fmt.Printf("  %s %-8s", p.name, text)
			}
			fmt.Println()
		}
		return nil
	})
}

func measure(ctx context.Context, workers *runner.Pool, test string, start func(uint64) harness.Policy) (string, error) {
	var all []int
	for salt, lost := 0, 0; salt < *starts; salt++ {
		runs, err := explore(ctx, workers, test, start(uint64(salt)))
		if err != nil {
			return "", err
		}
		all = append(all, runs)
		// A policy that has found nothing in its first three starts is not worth eighteen more.
		if runs > *limit {
			lost++
		}
		if lost == 3 && salt == 2 {
			break
		}
	}
	if median := harness.Median(all); median <= *limit {
		return strconv.Itoa(median), nil
	}
	return ">" + strconv.Itoa(*limit), nil
}

func explore(ctx context.Context, workers *runner.Pool, test string, p harness.Policy) (runs int, _ error) {
	for runs < *limit {
		tries := p.Round(*limit - runs)
		requests := make([]wire.Request, len(tries))
		for i, try := range tries {
			requests[i] = try.Request(wire.Request{Test: test, Settings: model.DefaultSettings()})
		}
		results, err := workers.RunAll(ctx, requests)
		if err != nil {
			return 0, err
		}
		for i, result := range results {
			runs++
			if len(result.Failures) > 0 {
				return runs, nil
			}
			p.Observe(tries[i], result)
		}
	}
	return runs + 1, nil
}
