package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const ownModule = "github.com/seedsweep/seedsweep"

// The exit statuses that users are promised.
const (
	exitOK          = 0
	exitFailure     = 1
	exitCouldNotRun = 2
	exitInterrupted = 130
)

// Set by TestMain.
var (
	binary      string
	environment []string
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "explore")
	if err == nil {
		defer os.RemoveAll(dir)
		err = install(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// install builds explore into dir, and gives it a cache of its own there.
func install(dir string) error {
	binary = filepath.Join(dir, "explore")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	environment = append(os.Environ(),
		"PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"),
		"XDG_CACHE_HOME="+filepath.Join(dir, "cache"),
		"GOCACHE="+strings.TrimSpace(string(goCache)),
		"GOWORK=off",
	)
	return err
}

// A module is a copy of a folder of testdata, as a user's module.
type module struct {
	*testing.T
	dir string
	env []string
}

func newModule(t *testing.T, fixture, goMod string) *module {
	t.Parallel()
	m := &module{T: t, dir: filepath.Join(t.TempDir(), "my module")}
	if err := os.CopyFS(m.dir, os.DirFS(filepath.Join("testdata", fixture))); err != nil {
		t.Fatal(err)
	}
	m.write("go.mod", goMod)
	return m
}

// plainModule has never heard of seedsweep.
func plainModule(t *testing.T) *module {
	return newModule(t, "plain", "module example.com/plain\n\ngo 1.26\n")
}

func workloadModule(t *testing.T) *module { return moduleThatRequiresUs(t, "workloads") }

func moduleThatRequiresUs(t *testing.T, fixture string) *module {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	checkout := &module{T: t, dir: root}
	// This test binary is not built from these folders. Listing them tells go test's cache that they matter.
	for _, dir := range []string{"explorer", "sim", "internal"} {
		_, _ = os.ReadDir(filepath.Join(root, dir))
	}
	goMod := strings.Replace(checkout.read("go.mod"), ownModule, "example.com/workloads", 1)
	m := newModule(t, fixture, goMod+fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", ownModule, root))
	m.write("go.sum", checkout.read("go.sum"))
	return m
}

func (m *module) read(name string) string {
	m.Helper()
	data, err := os.ReadFile(filepath.Join(m.dir, name))
	if err != nil {
		m.Fatal(err)
	}
	return string(data)
}

func (m *module) write(name, content string) {
	m.Helper()
	path := filepath.Join(m.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		m.Fatal(err)
	}
}

// untouched fails the test if it ends with any file of the module changed or added.
func (m *module) untouched() {
	snapshot := func() (all string) {
		_ = fs.WalkDir(os.DirFS(m.dir), ".", func(name string, entry fs.DirEntry, _ error) error {
			all += name + "\n"
			if !entry.IsDir() {
				all += m.read(name)
			}
			return nil
		})
		return all
	}
	before := snapshot()
	m.Cleanup(func() {
		if snapshot() != before {
			m.Error("something was written into the module")
		}
	})
}

// An output is all that a command printed.
type output struct {
	*testing.T
	text string
}

func (m *module) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = m.dir, append(append([]string{}, environment...), m.env...)
	return cmd
}

// run runs a program in the module, which must exit with the status.
func (m *module) run(status int, program string, args ...string) output {
	m.Helper()
	cmd := m.command(program, args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		m.Fatalf("%s %q: %v, want exit status %d\n%s", filepath.Base(program), args, cmp.Or(err, errors.New("exit status 0")), status, out)
	}
	return output{m.T, string(out)}
}

func (m *module) explore(status int, args ...string) output {
	m.Helper()
	return m.run(status, binary, args...)
}

// shell runs a command as a user would paste it.
func (m *module) shell(status int, command string) output {
	m.Helper()
	return m.run(status, "sh", "-c", command)
}

func (o output) has(texts ...string) output {
	o.Helper()
	for _, text := range texts {
		if !strings.Contains(o.text, text) {
			o.Errorf("%q is missing from:\n%s", text, o.text)
		}
	}
	return o
}

func (o output) lacks(texts ...string) output {
	o.Helper()
	for _, text := range texts {
		if strings.Contains(o.text, text) {
			o.Errorf("%q should not be in:\n%s", text, o.text)
		}
	}
	return o
}

// after returns the rest of the first line that has the label.
func (o output) after(label string) string {
	o.Helper()
	_, rest, ok := strings.Cut(o.text, label)
	if !ok {
		o.Fatalf("%q is missing from:\n%s", label, o.text)
	}
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

// These spell out the format of --json anew, so that a renamed field fails a test.
type (
	sweepJSON struct {
		Format, Runs int
		Interrupted  bool
		Tests        []testJSON
	}
	testJSON struct {
		Guided                        int
		Package, Test, Status, Digest string
		Runs, Failed                  int
		Seconds                       float64 `json:"simulated_seconds"`
		Goals                         []goalJSON
		Failures                      []failureJSON
	}
	goalJSON struct {
		Name string
		Hits int
	}
	failureJSON struct {
		ID, Kind, Message, Recipe, Reproducer string
		Expected                              bool
		Count, Steps                          int
		FirstRun                              int `json:"first_run"`
		StepsBefore                           int `json:"steps_before"`
		ShrinkRuns                            int `json:"shrink_runs"`
	}
)

// sweep runs explore with --json.
func (m *module) sweep(status int, args ...string) (sweepJSON, output) {
	m.Helper()
	path := filepath.Join(m.TempDir(), "report.json")
	out := m.explore(status, append(args, "--json", path)...)
	return m.readJSON(path), out
}

func (m *module) readJSON(path string) (report sweepJSON) {
	m.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &report)
	}
	if err != nil || report.Format != 1 {
		m.Fatalf("the report has format %d: %v", report.Format, err)
	}
	return report
}

// failure sweeps one test, which must have one failure, of the given kind.
func (m *module) failure(kind string, args ...string) (testJSON, failureJSON, output) {
	m.Helper()
	report, out := m.sweep(exitFailure, args...)
	if len(report.Tests) != 1 || len(report.Tests[0].Failures) != 1 || report.Tests[0].Failures[0].Kind != kind {
		m.Fatalf("want one test with one failure of kind %s, got:\n%s", kind, out.text)
	}
	return report.Tests[0], report.Tests[0].Failures[0], out
}

// statuses returns "test status" for each test, joined by commas.
func (r sweepJSON) statuses() string {
	var all []string
	for _, t := range r.Tests {
		all = append(all, t.Test+" "+t.Status)
	}
	return strings.Join(all, ", ")
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
