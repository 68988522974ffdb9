package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/explorer/internal/bench/harness"
	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/search"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/model/setting"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A start is one search from nothing, up to its first failure or the bug's limit.
type start struct {
	CPU   time.Duration
	Runs  int
	Found bool
}

// A subject is a bug with its test built.
type subject struct {
	bug
	binary  *build.Binary
	workers *runner.Pool
	// counting runs the binary that counts edges, once a search has asked for it. building is the CPU time of that build.
	counting *runner.Pool
	building time.Duration
}

func open(ctx context.Context, b bug) (*subject, error) {
	binary, err := build.One(ctx, b.dir, b.pkg, b.options, zap.NewNop())
	if err != nil {
		return nil, err
	}
	s := &subject{bug: b, binary: binary, workers: runner.New(binary, setting.Inputs{}, 1)}
	// This builds the programs that the test starts.
	if _, err := s.run(ctx, search.Try{Recipe: model.Recipe{{}}}); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *subject) close() {
	s.cpu()
	s.binary.Close()
}

func (s *subject) run(ctx context.Context, try search.Try) (wire.Result, error) {
	request := try.Request(wire.Request{Test: s.test, Settings: model.DefaultSettings()})
	workers := s.workers
	if try.NeedsCoverage() {
		if err := s.buildCounting(ctx, request); err != nil {
			return wire.Result{}, err
		}
		workers = s.counting
	}
	r, err := workers.Run(ctx, request)
	if err == nil && r.Error != "" {
		err = errors.New(r.Error)
	}
	return r, err
}

func (s *subject) buildCounting(ctx context.Context, request wire.Request) error {
	if s.counting != nil {
		return nil
	}
	before := s.cpu()
	binary, err := s.binary.Instrumented(ctx, true, false)
	if err != nil {
		return err
	}
	s.counting = runner.New(binary, setting.Inputs{}, 1)
	_, err = s.counting.Run(ctx, request)
	s.building = s.cpu() - before
	return err
}

// cpu returns the CPU time so far, without builds. It ends the workers, since a process is counted only once it has been waited for.
func (s *subject) cpu() time.Duration {
	s.workers.Close()
	if s.counting != nil {
		s.counting.Close()
	}
	return harness.CPU() - s.building
}

// measure makes starts of each policy, until they have taken -effort times the bug's limit. The policies take turns,
// since the same work takes more CPU time while the cores are busy.
func (s *subject) measure(ctx context.Context, names []string) (map[string][]start, error) {
	const most = 301
	budget := time.Duration(*effort * float64(s.limit))
	starts, spent := map[string][]start{}, map[string]time.Duration{}
	for {
		name := slices.MinFunc(names, func(a, b string) int { return cmp.Compare(spent[a], spent[b]) })
		if spent[name] >= budget || len(starts[name]) == most {
			return starts, nil
		}
		next, err := s.search(ctx, policies[name](uint64(*firstStart+len(starts[name]))))
		if err != nil {
			return nil, err
		}
		starts[name] = append(starts[name], next)
		spent[name] += next.CPU
	}
}

func (s *subject) search(ctx context.Context, p harness.Policy) (start, error) {
	before, runs := s.cpu(), 0
	// One worker uses no more CPU time than passes, so there is no need to look before this.
	look := time.Now().Add(s.limit)
	for {
		for _, try := range p.Round(1 << 20) {
			r, err := s.run(ctx, try)
			if err != nil {
				return start{}, err
			}
			runs++
			if found := s.isIn(r); found || time.Now().After(look) {
				used := s.cpu() - before
				if found || used >= s.limit {
					return start{CPU: used, Runs: runs, Found: found && used < s.limit}, nil
				}
				look = time.Now().Add(max(s.limit-used, s.limit/20))
			}
			p.Observe(try, r)
		}
	}
}
