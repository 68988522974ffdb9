// Package runner shares the workers of one test binary among goroutines.
package runner

import (
	"context"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/runner/worker"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A Pool runs requests on up to a fixed number of workers, each booted when it is first needed.
type Pool struct {
	config worker.Config
	// idle has one entry for each worker that is not in use; nil stands for one not yet booted.
	idle chan *worker.Worker
}

// New returns a pool of that many workers, whose runs see env. With zero workers it does one run
// at a time, each in a fresh process.
func New(binary *build.Binary, env []string, workers int) *Pool {
	config := Config(binary, env)
	config.Fork = workers > 0
	return newPool(config, max(1, workers))
}

// Config returns what a worker needs to run the binary.
func Config(binary *build.Binary, env []string) worker.Config {
	p := binary.Package
	if slices.Contains(p.Modules, build.AntithesisModule) {
		env = SetEnv(env, "ANTITHESIS_SDK_LOCAL_OUTPUT="+rt.AssertionsFile)
	}
	return worker.Config{Binary: binary.Path(), Package: p.Path, ModuleDir: p.ModuleDir, PackageDir: p.Dir, Modules: p.Sources, Env: env, Args: append(binary.TestFlags(), testFlags(env)...)}
}

// testFlagsKey holds the test binary's flags, a line each. As a variable they go wherever a run's
// environment does: into records, reproducers and printed commands.
const testFlagsKey = "SEEDSWEEP_TEST_FLAGS="

func testFlags(env []string) []string {
	for _, pair := range env {
		if flags, ok := strings.CutPrefix(pair, testFlagsKey); ok && flags != "" {
			return strings.Split(flags, "\n")
		}
	}
	return nil
}

// AddTestFlag returns a copy of env under which the test binary gets one more flag.
func AddTestFlag(env []string, flag string) []string {
	return SetEnv(env, testFlagsKey+strings.Join(append(testFlags(env), flag), "\n"))
}

func newPool(config worker.Config, size int) *Pool {
	p := &Pool{config: config, idle: make(chan *worker.Worker, size)}
	for range size {
		p.idle <- nil
	}
	return p
}

// Size returns how many requests the pool serves at once.
func (p *Pool) Size() int { return cap(p.idle) }

// Twin returns a new pool like p whose garbage collector runs at another pace, which no run should notice.
func (p *Pool) Twin() *Pool {
	config, pace := p.config, "GOGC=10"
	if slices.Contains(config.Env, pace) {
		pace = "GOGC=200"
	}
	config.Env = SetEnv(config.Env, pace)
	return newPool(config, p.Size())
}

// SetEnv returns a copy of env that has the K=V pair, in place of any other with its key.
func SetEnv(env []string, pair string) []string {
	key, _, _ := strings.Cut(pair, "=")
	env = slices.Clone(env)
	if i := slices.IndexFunc(env, func(old string) bool { return strings.HasPrefix(old, key+"=") }); i >= 0 {
		env[i] = pair
		return env
	}
	return append(env, pair)
}

// Close ends the workers. No request may be in progress.
func (p *Pool) Close() {
	for range p.Size() {
		if w := <-p.idle; w != nil {
			w.Close()
		}
		p.idle <- nil
	}
}

// take waits for a worker's place. The caller sends it back to p.idle.
func (p *Pool) take(ctx context.Context) (*worker.Worker, error) {
	if ctx.Err() == nil {
		select {
		case w := <-p.idle:
			return w, nil
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

// with calls f on a worker that nobody else is using.
func (p *Pool) with(ctx context.Context, f func(*worker.Worker) error) error {
	w, err := p.take(ctx)
	if err != nil {
		return err
	}
	defer func() { p.idle <- w }()
	if w == nil {
		w = worker.New(p.config)
	}
	return f(w)
}

// Tests returns the binary's top-level tests, in source order.
func (p *Pool) Tests(ctx context.Context) (tests []string, err error) {
	err = p.with(ctx, func(w *worker.Worker) (err error) {
		tests, err = w.Tests(ctx)
		return err
	})
	return tests, err
}

// Batch returns the results of all the runs that the request asks for, from one worker.
func (p *Pool) Batch(ctx context.Context, request wire.Request) (results []wire.Result, err error) {
	err = p.with(ctx, func(w *worker.Worker) (err error) {
		results, err = w.Run(ctx, request)
		return err
	})
	return results, err
}

// Run returns the result of a request for one run.
func (p *Pool) Run(ctx context.Context, request wire.Request) (wire.Result, error) {
	results, err := p.Batch(ctx, request)
	if err != nil {
		return wire.Result{}, err
	}
	return results[0], nil
}

// Fresh does one run in a process of its own, which has never forked. A worker rests meanwhile.
func (p *Pool) Fresh(ctx context.Context, request wire.Request) (wire.Result, error) {
	resting, err := p.take(ctx)
	if err != nil {
		return wire.Result{}, err
	}
	defer func() { p.idle <- resting }()
	config := p.config
	config.Fork = false
	fresh := newPool(config, 1)
	defer fresh.Close()
	return fresh.Run(ctx, request)
}
