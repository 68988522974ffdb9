package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// goTest runs one test of the module with plain go test.
func (m *module) goTest(status int, test string, args ...string) output {
	m.Helper()
	return m.run(status, "go", slices.Concat([]string{"test", ".", "-vet=off", "-run", test}, args)...)
}

// cachedGoTest runs a passing test until go test caches it.
func (m *module) cachedGoTest(test string) {
	m.Helper()
	var out output
	for range 5 {
		out = m.run(0, "go", "test", ".", "-run", test)
		if strings.Contains(out.text, "(cached)") {
			return
		}
	}
	m.Fatalf("it is never cached:\n%s", out.text)
}

// writeOverlay writes an overlay that breaks TestBuild and adds TestAdded.
func (m *module) writeOverlay() {
	m.write("_other/state.go", strings.Replace(m.read("state.go"), `return "good"`, `return "bad"`, 1))
	m.write("_other/added.go", "package gotest\n\nimport \"testing\"\n\nfunc TestAdded(t *testing.T) {\n\tfor range 2 {\n\t\tt.Run(\"\", fail)\n\t}\n}\n\nfunc fail(t *testing.T) { t.Fail() }\n")
	m.write("my overlay.json", `{"Replace": {"state.go": "_other/state.go", "added_test.go": "_other/added.go"}}`)
}

func TestGoTestCacheSeesWhatOnlyTheSimulationReads(t *testing.T) {
	m := moduleThatRequiresUs(t, "gotest")
	const sibling = "//go:build seedsweep\n\npackage dep\n\nconst Suffix = \"\"\n"
	m.write("../dep/go.mod", "module example.com/dep\n\ngo 1.26\n")
	m.write("../dep/dep.go", sibling)
	m.write("go.mod", m.read("go.mod")+"\nrequire example.com/dep v0.0.0\n\nreplace example.com/dep => ../dep\n")
	m.write("simulated.go", "//go:build seedsweep\n\npackage gotest\n\nimport \"example.com/dep\"\n\nfunc init() { linked += dep.Suffix }\n")
	for _, change := range []struct{ file, old, new, failure string }{
		{"testdata/state.txt", "good", "evil", "the fixture is good"},
		{"simulated.go", "+=", "=", "the build is good"},
		{"../dep/dep.go", `""`, `"!"`, "the build is good"},
	} {
		m.cachedGoTest("Fixture|Build")
		before := m.read(change.file)
		m.write(change.file, strings.Replace(before, change.old, change.new, 1))
		m.run(1, "go", "test", ".", "-run", "Fixture|Build").has(change.failure)
		m.write(change.file, before)
	}
}

func TestGoTestFlagsReachTheSimulation(t *testing.T) {
	m := moduleThatRequiresUs(t, "gotest")
	m.writeOverlay()
	m.goTest(0, ".")
	for _, c := range []struct {
		test, failure string
		args          []string
	}{
		{"Build", "the build is good", []string{"-overlay", "my overlay.json", "-exec", "timeout 600"}},
		{"Build", "the build is good", []string{"-ldflags", "-X example.com/workloads.linked=bad"}},
		{"Short", "it is not short", []string{"-short"}},
		{"OwnFlag", "the mode is good", []string{"-mode", "very bad"}},
		{"Race", "are not ordered", []string{"-race"}},
	} {
		out := m.goTest(1, c.test, c.args...).has(c.failure)
		m.shell(exitFailure, out.after("replay: ")).has(c.failure)
	}
}

func TestGoTestVariablesReachTheSimulation(t *testing.T) {
	m := moduleThatRequiresUs(t, "gotest")
	m.env = []string{"TZ=Asia/Tokyo", "ftp_proxy=none", "STORE_TOKEN=hunter2"}
	m.cachedGoTest("Variables|Host")

	m.env = append(m.env, "STORE=disk")
	out := m.run(1, "go", "test", ".", "-run", "Variables|Host")
	out.has("the store works", "--env STORE=disk", `--env STORE_TOKEN="$STORE_TOKEN"`).lacks("hunter2", "the host is hidden")
	m.env = []string{"STORE_TOKEN=hunter2"}
	m.shell(exitFailure, out.after("replay: ")).has("the store works")

	m.env = []string{"BROKEN=quite"}
	out = m.goTest(1, "Environ").has(`--env BROKEN="$BROKEN"`).lacks("quite", "--env HOME")
	m.shell(exitFailure, out.after("replay: ")).has("nothing is broken")
}

func TestGoflagsShapeASweep(t *testing.T) {
	m := moduleThatRequiresUs(t, "gotest")
	m.writeOverlay()
	// Before Go 1.22 a loop had one variable for all its turns.
	m.write("old/old_test.go", "package old\n\nimport \"testing\"\n\nfunc TestShared(t *testing.T) {\n\tvar seen []*int\n\t"+
		"for i := 0; i < 2; i++ {\n\t\tseen = append(seen, &i)\n\t}\n\tif seen[0] == seen[1] {\n\t\tt.Fatal(\"one variable\")\n\t}\n}\n")
	for _, c := range []struct{ goflags, test, failure string }{
		{`"-overlay=my overlay.json"`, "TestBuild", "the build is good"},
		{`"-overlay=my overlay.json"`, "TestAdded", "without a message"},
		{`'-ldflags=-X example.com/workloads.linked=bad' -count=1 -n -cover -trimpath=false -mod=mod`, "TestBuild", "the build is good"},
		{"-gcflags=-lang=go1.21", "TestShared", "one variable"},
		{"-short", "TestShort", "it is not short"},
		{"-race", "TestRace", "are not ordered"},
	} {
		m.env = []string{"GOFLAGS=" + c.goflags}
		_, out := m.sweep(exitFailure, "--seeds", "0..2", "--no-shrink", "--run", c.test)
		out.has(c.failure)
		m.env = nil
		m.shell(exitFailure, out.after("replay: ")).has(c.failure)
		m.shell(exitFailure, out.after("or: ")).has(c.failure)
		err := os.RemoveAll(filepath.Join(m.dir, ".seedsweep"))
		if err != nil {
			t.Fatal(err)
		}
	}
	m.env = []string{"GOFLAGS=-asan"}
	m.explore(exitCouldNotRun, "--seeds", "0").has("cannot be built with -asan")
}
