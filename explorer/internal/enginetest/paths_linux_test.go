package enginetest

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seedsweep/seedsweep/explorer/internal/build"
)

const pathsTest = `package sub

import (
	"os"
	"reflect"
	"runtime"
	"testing"

	"example.com/dep/inner"
)

func check(t *testing.T, got, want string) {
	if _, err := os.ReadFile(got); got != want || err != nil {
		t.Errorf("got %s, want %s: %v", got, want, err)
	}
}

func TestOwn(t *testing.T) {
	_, file, _, _ := runtime.Caller(0)
	check(t, file, "/src/sub/sub_test.go")
	pc := reflect.ValueOf(check).Pointer()
	file, _ = runtime.FuncForPC(pc).FileLine(pc)
	check(t, file, "/src/sub/sub_test.go")
}

func TestDependency(t *testing.T) { check(t, inner.File(), os.Getenv("WANT")) }
`

const pathsDependency = `package inner

import "runtime"

func File() string {
	pcs := make([]uintptr, 1)
	runtime.Callers(1, pcs)
	frame, _ := runtime.CallersFrames(pcs).Next()
	return frame.File
}
`

func TestSourcePaths(t *testing.T) {
	const replaced = "module app\n\ngo 1.26\n\nrequire example.com/dep v1.2.0\n\nreplace example.com/dep => ../dep\n"
	for name, layout := range map[string]struct {
		goMod   string
		prepare []string
		prefix  string
	}{
		"replaced":  {replaced, []string{"mod", "tidy"}, "example.com/dep@v1.2.0"},
		"vendored":  {replaced, []string{"mod", "vendor"}, "example.com/dep@v1.2.0"},
		"workspace": {"module app\n\ngo 1.26\n", []string{"work", "init", ".", "../dep"}, "example.com/dep"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GOWORK", "")
			root := t.TempDir()
			writeFiles(t, root, map[string]string{
				"app/go.mod": layout.goMod, "app/sub/sub_test.go": pathsTest,
				"dep/go.mod": "module example.com/dep\n\ngo 1.26\n", "dep/inner/inner.go": pathsDependency,
			})
			prepare := exec.Command("go", layout.prepare...)
			prepare.Dir = filepath.Join(root, "app")
			if out, err := prepare.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			config := built(t, prepare.Dir, "./sub", build.Options{})
			config.Env = []string{"WANT=/mod/" + layout.prefix + "/inner/inner.go"}
			wantOutcomes(t, start(t, config), 1, map[string]string{"TestOwn": "passed", "TestDependency": "passed"})

			// In a bundle, the modules are not where they were when it was built.
			config.Modules = slices.Clone(config.Modules)
			for i := range config.Modules {
				config.Modules[i].Dir = filepath.Join(root, "gone")
			}
			w := start(t, config)
			wantOutcomes(t, w, 1, map[string]string{"TestOwn": "passed", "TestDependency": "test: got /mod/"})
			frames := run(t, w, requestFor("TestDependency", 1))[0].Failures[0].Stacks[0].Frames
			for _, frame := range frames {
				if filepath.IsAbs(frame.File) {
					t.Errorf("a failure's frame is in %s", frame.File)
				}
			}
		})
	}
}

func TestSourcePathsOfAStandardPackage(t *testing.T) {
	config := built(t, ".", "path", build.Options{})
	config.Args = []string{"-test.v", "-test.fullpath"}
	request := requestFor("TestCleanMallocs", 1) // which logs that it has more than one processor
	request.Trace = true
	output := describe(run(t, start(t, config), request)[0])
	if !strings.Contains(output, " /src/path/path_test.go:") {
		t.Errorf("the test's file is not under /src:\n%s", output)
	}
}
