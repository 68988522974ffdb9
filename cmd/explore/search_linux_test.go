package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGuidedSearch(t *testing.T) {
	m := moduleThatRequiresUs(t, "search")
	ladder := []string{"--run", "TestLadder", "--seeds", "0..5", "--guided", "400", "--fail-fast", "./deep"}
	one, f, _ := m.failure("assertion", append(ladder, "--workers", "1", "--corpus", "one")...)
	three, _, out := m.failure("assertion", append(ladder, "--workers", "3")...)
	equal(t, "digest on 3 workers", three.Digest, one.Digest)
	if !strings.Contains(f.Recipe, ",") {
		t.Errorf("the recipe %s has one segment", f.Recipe)
	}
	m.shell(exitFailure, out.after("or: ")).has("top", "This is the recorded run")
	m.explore(exitFailure, "replay", f.Reproducer).has("top")

	if again, _, _ := m.failure("assertion", ladder...); again.Runs >= three.Runs {
		t.Errorf("from the stored frontier it took %d runs, and %d without", again.Runs, three.Runs)
	}
	m.edit("deep/deep.go", "n == 3", "n == 4")
	if edited, _, _ := m.failure("assertion", ladder...); edited.Runs >= three.Runs {
		t.Errorf("after an edit it took %d runs, and %d at first", edited.Runs, three.Runs)
	}
	frontiers, _ := filepath.Glob(filepath.Join(m.dir, ".seedsweep/frontiers/*/*"))
	if err := os.WriteFile(frontiers[0], []byte("{"), 0o666); err != nil {
		t.Fatal(err)
	}
	m.explore(exitFailure, ladder...).has("starts afresh", "TestLadder.json")

	m.failure("assertion", "--run", "TestUnmarked", "--seeds", "0", "--guided", "5000", "--fail-fast", "./deep")
}

func TestTimeGoesToGuidedSearch(t *testing.T) {
	m := moduleThatRequiresUs(t, "search")
	ladder := []string{"--run", "TestLadder", "--fail-fast", "--no-shrink", "./deep"}
	one, _, _ := m.failure("assertion", append(ladder, "--for", "5m", "--workers", "1", "--corpus", "one")...)
	three, _, _ := m.failure("assertion", append(ladder, "--for", "5m", "--workers", "3")...)
	equal(t, "digest on 3 workers", three.Digest, one.Digest)
	equal(t, "plain seeds", three.Runs-three.Guided, 100)

	named, _ := m.sweep(exitOK, append(ladder, "--for", "5m", "--seeds", "0..200")...)
	equal(t, "runs of named seeds", named.Tests[0].Runs, 200)
	plain, _ := m.sweep(exitOK, "--run", "TestSign", "--for", "1s", "--guided", "0", "./deep")
	equal(t, "guided runs", plain.Tests[0].Guided, 0)
}

func TestHarshBranchesReplayAndShrink(t *testing.T) {
	m := moduleThatRequiresUs(t, "search")
	args := []string{"--run", "TestRestarts", "--seeds", "0", "--guided", "2000", "--fail-fast", "./deep"}
	one, f, out := m.failure("assertion", append(args, "--workers", "1")...)
	two, _, _ := m.failure("assertion", append(args, "--workers", "2", "--corpus", "two", "--no-shrink")...)
	equal(t, "digest on 2 workers", two.Digest, one.Digest)
	if !strings.Contains(f.Recipe, "h,") || f.Steps == 0 || f.Steps >= f.StepsBefore {
		t.Errorf("the recipe is %s, and its %d steps were shrunk to %d", f.Recipe, f.StepsBefore, f.Steps)
	}
	m.shell(exitFailure, out.after("or: ")).has("worn out", "This is the recorded run")
	m.explore(exitFailure, "replay", f.Reproducer).has("worn out")
}

func TestGoalsAndCoverProfile(t *testing.T) {
	m := moduleThatRequiresUs(t, "search")
	args := []string{"--run", "TestSign", "--seeds", "0..100", "./deep"}
	plain, out := m.sweep(exitOK, args...)
	out.has("1 goal that no run reached", `"negative"  example.com/workloads/deep/deep.go:7`).lacks("floor")
	covered, _ := m.sweep(exitFailure, append(args, "--require-goals", "--coverprofile", "cover.out")...)
	equal(t, "digest with counters", covered.Tests[0].Digest, plain.Tests[0].Digest)
	m.run(0, "go", "tool", "cover", "-func", "cover.out").has("Sign", "66.7%")
}

func TestAtomicFunctionsAreSchedulingPoints(t *testing.T) {
	_, _, out := moduleThatRequiresUs(t, "search").failure("test", "--run", "TestAtomicFunctions", "--seeds", "0..60", "./deep")
	out.has("lost an update")
}

func TestRaceDetector(t *testing.T) {
	m := moduleThatRequiresUs(t, "search")
	m.explore(exitOK, "--race", "--verify", "--seeds", "0..60", "--run", "TestClean", "./racy")
	report, out := m.sweep(exitFailure, "--race", "--seeds", "0..10", "--run", "TestRacy", "./racy")
	f := report.Tests[0].Failures[0]
	equal(t, "failure", fmt.Sprint(f.Kind, " in steps: ", f.Steps), "race in steps: 2")
	out.has("racy_test.go:24", "goroutine ").lacks("goroutine another")
	m.shell(exitFailure, out.after("or: ")).has("race: ")
	m.explore(exitFailure, "replay", f.Reproducer).has("race: ")
}

const antithesisSDK = "github.com/antithesishq/antithesis-sdk-go"

func TestAntithesisAssertions(t *testing.T) {
	t.Parallel()
	versions := []string{"v0.9.0", "v0.4.3-default-no-op"}
	if *slow {
		checkout := &module{T: t, dir: clone}
		versions = strings.Fields(checkout.run(0, "go", "list", "-m", "-versions", antithesisSDK).after(antithesisSDK + " "))
	}
	for _, version := range versions {
		t.Run(version, func(t *testing.T) { assertionsWork(t, version) })
	}
}

func assertionsWork(t *testing.T, version string) {
	m := moduleThatRequiresUs(t, "search")
	m.run(0, "go", "get", antithesisSDK+"@"+version)
	test, f, out := m.failure("assertion", "--seeds", "0..50", "-v", "./sdk")
	equal(t, "message", strings.HasPrefix(f.Message, "not seven: {") && strings.Contains(f.Message, `"n":7`), true)
	equal(t, "first goal", test.Goals[0], goalJSON{"booted", 50})
	out.has(`"even, \"or\" {so}" in `, `"large"  example.com/workloads/sdk/sdk_test.go:16`)
}
