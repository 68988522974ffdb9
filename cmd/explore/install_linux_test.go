package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestInitOnlyAddsToGoMod(t *testing.T) {
	t.Parallel()
	m := &module{T: t, dir: t.TempDir()}
	// Nothing imports either of these. The first is older than ours, and the second is none of ours.
	m.write("go.mod", "module example.com/notes\n\ngo 1.26.0\n\nrequire go.uber.org/multierr v1.5.0\n\nrequire github.com/google/uuid v1.6.0\n")
	before := m.read("go.mod")
	out := m.explore(exitOK, "init").has("changed require go.uber.org/multierr v1.5.0 to v1.", "added replace "+ownModule).lacks("removed")
	output{t, m.read("go.mod")}.has("github.com/google/uuid v1.6.0")
	for line := range strings.Lines(m.read("go.mod")) {
		if words := strings.Fields(strings.TrimPrefix(line, "require ")); len(words) > 1 && !strings.Contains(before, words[0]) {
			out.has(words[0] + " " + words[1])
		}
	}
}

func TestInitLeavesTheModuleBuilding(t *testing.T) {
	t.Parallel()
	m := &module{T: t, dir: t.TempDir()}
	// One of our old requirements raises this one, though no workload imports it. The newest do not.
	m.write("go.mod", "module example.com/notes\n\ngo 1.16\n\nrequire github.com/pkg/errors v0.8.0\n")
	m.write("notes.go", "package notes\n\nimport _ \"github.com/pkg/errors\"\n")
	m.run(0, "go", "mod", "tidy")
	out := m.explore(exitOK, "init")
	if !strings.Contains(m.read("go.mod"), "github.com/pkg/errors v0.8.0") {
		out.has("changed require github.com/pkg/errors")
	}
	m.run(0, "go", "build", "./...")
}

func TestSimLinksNoDependency(t *testing.T) {
	checkout := &module{T: t, dir: clone}
	modules := checkout.run(0, "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "./sim").has(ownModule)
	equal(t, "other modules", strings.TrimSpace(strings.ReplaceAll(modules.text, ownModule, "")), "")
}

func TestGitHubActionSweepsAndReports(t *testing.T) {
	m := moduleThatRequiresUs(t, "night")
	action, err := filepath.Abs(clone + "/.github/actions/sweep")
	if err != nil {
		t.Fatal(err)
	}
	step := func(status int, name string, env ...string) output {
		m.env = append(env, "STEP="+name, "GITHUB_ACTION_PATH="+action, "GITHUB_RUN_NUMBER=0", "RUNNER_TEMP="+m.dir+"/../temp", "GITHUB_STEP_SUMMARY=../summary.md")
		return m.run(status, "bash", action+"/run.sh", name)
	}
	const args = "ARGS=--run TestRare\n--seeds 0..300 --no-shrink"
	step(1, "sweep", "ARGS=--no-such-flag")
	step(exitOK, "sweep", args, "JOB_INDEX=0", "JOB_TOTAL=2")
	step(exitOK, "sweep", args, "JOB_INDEX=1", "JOB_TOTAL=2")
	step(exitFailure, "report", "ARGS=", "ALLOW_KNOWN=true").has("of 300 runs")
	step(exitOK, "report", "ARGS=", "ALLOW_KNOWN=true")
	output{t, m.read("../summary.md")}.has("TestRare")
	root := output{t, m.read("../temp/seedsweep/report/junit.xml")}.after("<testsuites")
	output{t, root}.has(`tests="1"`).lacks("skipped") // Jenkins's schema does not allow it there
}
