package enginetest

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer/internal/runner/worker"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/overlay"
	"github.com/seedsweep/seedsweep/internal/wire"
)

var binaryDir string

func TestMain(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "enginetest"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

var toolchain = sync.OnceValues(func() (overlay.Build, error) {
	out, err := exec.Command("go", "env", "GOROOT", "GOVERSION").Output()
	if err != nil {
		return overlay.Build{}, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return overlay.Build{}, err
	}
	goroot, version, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	return overlay.Prepare(goroot, version, filepath.Join(cache, "seedsweep"))
})

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// compile builds a package under testdata, once.
func compile(t testing.TB, name string) worker.Config {
	t.Helper()
	dir := must(filepath.Abs(filepath.Join("testdata", name)))
	config := worker.Config{Binary: filepath.Join(binaryDir, name), Package: name, ModuleDir: dir, PackageDir: dir, Fork: true}
	binary := config.Binary
	config.Programs = func(context.Context, ...string) ([]worker.Program, error) { // enough for sim.Func
		return []worker.Program{{Package: wire.TestBinary, Binary: binary}}, nil
	}
	if _, err := os.Stat(config.Binary); err == nil {
		return config
	}
	build := must(toolchain())
	cmd := exec.Command(build.Go, append([]string{"test", "-c", "-vet=off", "-o", config.Binary, "-tags=" + strings.Join(build.Tags, ",")}, append(overlay.Instruments{}.Flags(), build.Flags...)...)...)
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), build.Env...), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return config
}

func start(t testing.TB, config worker.Config) *worker.Worker {
	t.Helper()
	w := worker.New(config)
	_, err := w.Tests(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	return w
}

func run(t testing.TB, w *worker.Worker, request wire.Request) []wire.Result {
	t.Helper()
	results, err := w.Run(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func requestFor(test string, runs int) wire.Request {
	return wire.Request{Test: test, Settings: model.DefaultSettings(), Scenario: model.FromSeed(0), Runs: runs}
}

// An expectation is what the comments above a test under testdata ask for.
type expectation struct {
	request      wire.Request
	kind         model.Kind
	text, guilty string
	always       bool
	// program is set for a test that starts one. Its initialisation reads the environment as part of the run.
	program bool
	err     string
}

func expectations(dir string) (all []expectation) {
	for _, name := range must(filepath.Glob(filepath.Join(dir, "*_test.go"))) {
		for _, decl := range must(parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)).Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if !ok || !strings.HasPrefix(fn.Name.Name, "Test") || fn.Name.Name == "TestMain" {
				continue
			}
			x := expectation{request: requestFor(fn.Name.Name, 60)}
			if fn.Doc != nil {
				for _, comment := range fn.Doc.List {
					x.read(strings.TrimSpace(strings.TrimPrefix(comment.Text, "//")))
				}
			}
			all = append(all, x)
		}
	}
	return all
}

func (x *expectation) read(line string) {
	verb, rest, _ := strings.Cut(line, " ")
	name, value, _ := strings.Cut(rest, " ")
	settings := &x.request.Settings
	switch verb {
	case "want", "sometimes":
		x.kind, x.text, x.always = model.Kind(name), value, verb == "want"
	case "cannot":
		x.err = rest
	case "guilty":
		x.guilty = name
	case "set":
		switch name {
		case "seeds":
			x.request.Runs = must(strconv.Atoi(value))
		case "stall":
			settings.MaxLag = must(time.ParseDuration(value))
		case "hang":
			settings.Hang = must(time.ParseDuration(value))
		case "timeout":
			settings.Timeout = must(time.ParseDuration(value))
		case "program":
			x.program = true
		case "leaks":
			settings.Leaks = true
		case "steps":
			settings.MaxBusy = must(strconv.ParseInt(value, 0, 64))
		case "memory":
			settings.Memory = must(strconv.ParseInt(value, 0, 64))
		default:
			panic("no setting " + name)
		}
	}
}
