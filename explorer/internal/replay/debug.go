package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/runner/worker"
	"github.com/seedsweep/seedsweep/internal/model/setting"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// debug does the run under Delve. The binary is the sweep's own: one built without optimisation would
// be another program, and give another run.
func debug(ctx context.Context, binary *build.Binary, request wire.Request, inputs setting.Inputs, delveArgs []string) (wire.Result, error) {
	dlv, err := exec.LookPath("dlv")
	if err != nil {
		return wire.Result{}, errors.New("--debug needs Delve's dlv on PATH: go install github.com/go-delve/delve/cmd/dlv@latest")
	}
	// Ctrl-C is Delve's now: it halts the run.
	signal.Reset(os.Interrupt)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)

	config := runner.Spec{Binary: binary, Inputs: inputs}.Config()
	config.Debug = true
	w := worker.New(config)
	defer w.Close()
	pid, err := w.ProcessID(ctx, request.Noise)
	if err != nil {
		return wire.Result{}, err
	}
	dir, err := os.MkdirTemp("", "seedsweep")
	if err != nil {
		return wire.Result{}, err
	}
	defer os.RemoveAll(dir)
	args := append([]string{"attach", strconv.Itoa(pid)}, delveArgs...)
	if given := strings.Join(delveArgs, " "); !strings.Contains(given, "--headless") && !strings.Contains(given, "--init") {
		script := filepath.Join(dir, "init")
		if err := os.WriteFile(script, sourcePaths(binary), 0o600); err != nil {
			return wire.Result{}, err
		}
		args = append(args, "--init", script)
	}
	cmd := exec.CommandContext(ctx, dlv, args...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return wire.Result{}, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for !traced(pid) {
		select {
		case err := <-ended:
			return wire.Result{}, errors.Join(errors.New("dlv ended before it had attached"), err)
		case <-time.After(10 * time.Millisecond):
		}
	}
	results, err := w.Run(ctx, request)
	<-ended // the terminal is Delve's until then
	if err != nil {
		return wire.Result{}, err
	}
	return results[0], nil
}

// sourcePaths tells Delve where the files of a binary built with -trimpath are.
func sourcePaths(binary *build.Binary) (script []byte) {
	p := binary.Package
	if below, err := filepath.Rel(p.ModuleDir, p.Dir); err == nil {
		script = fmt.Appendf(script, "config substitute-path %q %q\n", strings.TrimSuffix(p.Path, "/"+filepath.ToSlash(below)), p.ModuleDir)
	}
	return script
}

var tracer = regexp.MustCompile(`TracerPid:\s*[1-9]`)

func traced(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return tracer.Match(status)
}
