// Package build compiles a package's tests for the simulation, with the user's own toolchain.
// It writes only to the user's cache directory.
package build

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/worker"
	"github.com/seedsweep/seedsweep/sim/engine/overlay"
	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

// A Toolchain is the go command as it behaves in one directory, with the overlay that fits it.
type Toolchain struct {
	dir     string
	root    string
	version string
	overlay overlay.Build
	options Options
	// flags choose the modules.
	flags []string
	cache cache
	// bundle, if not nil, stands in for the go command.
	bundle *Bundle
	log    *zap.Logger
}

// Options say how to build.
type Options struct {
	// Tags add to those of GOFLAGS.
	Tags []string
	// Modfile stands in for go.mod, unless GOFLAGS names another.
	Modfile string
	Race    bool
}

// Find returns the toolchain that the go command on PATH selects in dir.
func Find(ctx context.Context, dir string, o Options, log *zap.Logger) (*Toolchain, error) {
	if !worker.Supported {
		return nil, worker.ErrPlatform
	}
	if b := Bundled(); b != nil {
		return b.toolchain(o, log)
	}
	command, err := exec.LookPath("go")
	if err != nil {
		return nil, errors.New("there is no go command on PATH; seedsweep builds your tests with it")
	}
	t := &Toolchain{dir: dir, overlay: overlay.Build{Go: command}, options: o, log: log}
	out, _, err := t.run(ctx, nil, "env", "-json", "GOROOT", "GOVERSION", "GOFLAGS", "GOOS", "GOARCH")
	if err != nil {
		return nil, err
	}
	var env struct{ GOROOT, GOVERSION, GOFLAGS, GOOS, GOARCH string }
	if err := json.Unmarshal(out, &env); err != nil {
		return nil, fmt.Errorf("reading what go env printed: %w", err)
	}
	if env.GOOS != runtime.GOOS || env.GOARCH != runtime.GOARCH {
		return nil, fmt.Errorf("go builds for %s/%s here, which this machine cannot run; unset GOOS and GOARCH", env.GOOS, env.GOARCH)
	}
	t.root, t.version = env.GOROOT, env.GOVERSION

	cacheDir, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("no place to keep builds: %w", err)
	}
	cacheDir = filepath.Join(cacheDir, "seedsweep")
	t.cache = cache{dir: filepath.Join(cacheDir, "bin"), limit: cacheLimit}
	if t.overlay, err = overlay.Prepare(t.root, t.version, cacheDir); err != nil {
		return nil, err
	}
	t.options, t.flags = readGoflags(env.GOFLAGS, o)
	if t.options.Modfile != "" {
		t.flags = append(t.flags, modfileFlag+t.options.Modfile)
	}
	return t, nil
}

// Race tells whether the toolchain builds with the race detector.
func (t *Toolchain) Race() bool { return t.options.Race }

// sharedFlags returns the flags that go list and go test share.
func (t *Toolchain) sharedFlags() []string {
	tags := slices.Concat(t.options.Tags, t.overlay.Tags)
	flags := append(slices.Clone(t.flags), tagsFlag+strings.Join(tags, ","))
	if t.options.Race {
		flags = append(flags, "-race") // it is a build tag too
	}
	return flags
}

const (
	tagsFlag    = "-tags="
	modfileFlag = "-modfile="
)

// readGoflags adds to the options the module file and tags of GOFLAGS, which a -tags flag would replace. It
// also returns a flag to override -mod=mod, which would let the go command edit go.mod.
func readGoflags(goflags string, o Options) (_ Options, flags []string) {
	allTags := slices.Clone(o.Tags)
	for _, flag := range strings.Fields(goflags) {
		switch name, value, _ := strings.Cut(strings.TrimLeft(strings.Trim(flag, `"'`), "-"), "="); {
		case name == "tags":
			allTags = append(allTags, strings.Split(value, ",")...)
		case name == "modfile":
			o.Modfile = value
		case name == "mod" && value == "mod":
			flags = []string{"-mod=readonly"}
		}
	}
	slices.Sort(allTags)
	o.Tags = slices.DeleteFunc(slices.Compact(allTags), func(tag string) bool { return tag == "" })
	return o, flags
}

// OptionsOf returns what a recorded build was made with.
func OptionsOf(b corpus.Build, s wire.Settings) Options {
	o, _ := readGoflags(strings.Join(b.Flags, " "), Options{Race: s.Race})
	return o
}

// run runs the go command. If that fails, the error is what it printed.
func (t *Toolchain) run(ctx context.Context, env []string, args ...string) (stdout []byte, stderr string, err error) {
	cmd := exec.CommandContext(ctx, t.overlay.Go, args...)
	cmd.Dir = t.dir
	cmd.Env = slices.Concat(cmd.Environ(), t.overlay.Env, env)
	// An interrupt lets the go command end its compilers and remove its work directory.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	var printed bytes.Buffer
	cmd.Stderr = &printed
	start := time.Now()
	stdout, err = cmd.Output()
	t.log.Debug("ran go", zap.Strings("args", args), zap.Duration("took", time.Since(start)), zap.Error(err))
	stderr = strings.TrimSpace(printed.String())
	switch {
	case ctx.Err() != nil:
		return nil, "", context.Cause(ctx)
	case err != nil:
		return nil, "", errors.New(cmp.Or(stderr, "go "+args[0]+": "+err.Error()))
	}
	return stdout, stderr, nil
}
