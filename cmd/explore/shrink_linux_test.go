package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLockOrderShrinksToItsPreemption(t *testing.T) {
	m := plainModule(t)
	_, f, _ := m.failure("deadlock", "--run", "TestLockOrder", "./bugs")
	text := m.read(f.Reproducer)
	if n := strings.Count(text, "\nswitch "); n < 1 || n > 2 || !strings.Contains(text, "bugs_test.go:") {
		t.Errorf("want one or two switches, each with its place:\n%s", text)
	}
	m.explore(exitFailure, "replay", f.Reproducer).has("deadlock")
	if !strings.Contains(text, "\nrate    40 of 40\n") || !strings.Contains(text, "\nhold ") {
		t.Fatalf("want a hold that always makes it fail:\n%s", text)
	}
	m.write("none.repro", text[:strings.Index(text, "\nswitch ")])
	m.explore(exitFailure, "replay", "none.repro").has("runs of its steps", "not in its own")
}

func TestKeptReproducerOutlivesItsBug(t *testing.T) {
	m := moduleThatRequiresUs(t, "regress")
	_, f, _ := m.failure("assertion", "--run", "TestHandle")
	kept := m.explore(0, "corpus", "keep", f.ID).after("kept ")
	equal(t, "folder", filepath.Dir(kept), filepath.Join(m.dir, "testdata/seedsweep/TestHandle"))

	// With two steps a run, seed 0 passes, so only the kept reproducer can fail.
	source := strings.Replace(m.read("bug_test.go"), "w.Repeat(30", "w.Repeat(2", 1)
	m.write("bug_test.go", source)
	m.explore(exitFailure, "--run", "TestHandle", "--seeds", "0").has(f.ID, "1 run passed, but a kept reproducer failed", "still fails")
	m.run(1, "go", "test", "-run", "TestHandle").has("no read after close")

	m.explore(0, "corpus", "keep", f.ID, "--known", "https://example.com/1#a")
	m.explore(0, "--run", "TestHandle", "--seeds", "0..5").has("https://example.com/1#a")
	m.run(0, "go", "test", "-run", "TestHandle")

	m.write("bug_test.go", strings.Replace(source, "fixed = false", "fixed = true", 1))
	m.explore(0, "replay", kept).has("fails in 0 of 21", "the bug is gone", "it failed in 40 of 40 when recorded")

	m.write("bug_test.go", strings.Replace(source, "w.Repeat(2", "w.Repeat(1", 1))
	m.explore(exitCouldNotRun, "replay", kept).has("inconclusive", "never reached the action")

	m.write("bug_test.go", strings.Replace(source, `"close":`, `"shut":`, 1))
	m.explore(exitCouldNotRun, "--run", "TestHandle", "--seeds", "0..5").has(`"close"`, filepath.Base(kept))
}

func TestMistypedReproducerIsNoFix(t *testing.T) {
	m := moduleThatRequiresUs(t, "regress")
	replay := func(status int, steps string) output {
		m.write("typed.repro", "seedsweep reproducer 1\ntest "+m.run(0, "go", "list").after("")+" TestUnsynced\nnoise 0\nrate 9 of 9\n"+steps+"\n3s wait\n")
		return m.explore(status, "replay", "typed.repro")
	}
	const crash = "\n1s fault crash a for 1s\ndamage a cut "
	replay(exitFailure, "0s do write size=3"+crash+"/f").has("the write is there")
	replay(exitFailure, "0s do write size=3"+crash+"/etc/hosts").has("the bug is still there")
	replay(exitCouldNotRun, "0s do write size=3"+crash+"/g").has("inconclusive", `"/g"`)
	replay(exitCouldNotRun, "0s do write sise=3"+crash+"/f").has("inconclusive", `"sise" of line 5`)
	replay(exitCouldNotRun, "0s do wrote").has("line 5", `"wrote"`)
	replay(exitCouldNotRun, "\n1s fault crush a").has("line 6", `"crush"`)
	replay(exitCouldNotRun, "\n\n1s fault crash b").has("line 7", `"b"`)
}

func TestShrinkingKeepsCausesApart(t *testing.T) {
	m := moduleThatRequiresUs(t, "regress")
	_, f, _ := m.failure("assertion", "--run", "TestTwoCauses", "--seeds", "6..20")
	files, _ := filepath.Glob(filepath.Join(m.dir, filepath.Dir(f.Reproducer), "*.repro"))
	equal(t, "reproducers", len(files), 2)
	m.explore(0, "corpus", "show", f.ID).has("do freeze", "do melt")

	report, out := m.sweep(exitFailure, "--run", "TestStray", "--seeds", "0..20")
	out.has("small", "not a thousand", "n=1001")
	equal(t, "failures", len(report.Tests[0].Failures), 2)
	m.explore(exitFailure, "replay", report.Tests[0].Failures[1].ID).has("not a thousand")
}

func TestShrinkGoesOnFromTheReproducer(t *testing.T) {
	m := moduleThatRequiresUs(t, "regress")
	_, f, _ := m.failure("assertion", "--run", "TestHandle", "--no-shrink", "--seeds", "0..40")
	m.explore(0, "shrink", f.ID, "--workers", "1")
	once := m.read(f.Reproducer)
	equal(t, "steps", strings.Count(once, " do "), 2)

	if err := os.RemoveAll(filepath.Join(m.dir, ".seedsweep")); err != nil {
		t.Fatal(err)
	}
	m.failure("assertion", "--run", "TestHandle", "--no-shrink", "--seeds", "0..40")
	m.explore(0, "shrink", f.ID, "--workers", "3")
	equal(t, "reproducer on 3 workers", m.read(f.Reproducer), once)
}

func TestExplainFindsTheDecidingDraw(t *testing.T) {
	m := moduleThatRequiresUs(t, "regress")
	_, f, _ := m.failure("assertion", "--run", "TestFuse", "--no-shrink")
	out := m.explore(0, "explain", f.ID).has("to 100%")
	out.has("certain (40 of 40) from draw " + out.after("--> draw "))
}

func TestReplayStopsAtAnEvent(t *testing.T) {
	m := moduleThatRequiresUs(t, "regress")
	_, f, _ := m.failure("assertion", "--run", "TestFuse", "--no-shrink")
	event := m.explore(exitFailure, "replay", f.ID).after(" #")
	number, _, _ := strings.Cut(event, " ")
	m.explore(0, "replay", f.ID, "--stop-at", number).has("bug_test.go:").lacks("no fire")
}

func TestReproducersFollowEdits(t *testing.T) {
	m := moduleThatRequiresUs(t, "regress")
	_, lease, _ := m.failure("assertion", "--run", "TestLease", "--seeds", "0..200")
	_, race, _ := m.failure("assertion", "--run", "TestLostUpdate", "--seeds", "0..200")
	m.write("edits_test.go", strings.NewReplacer(
		"time.Sleep(50 * time.Microsecond)", "w.Settle()",
		"\told := n.Load()", "\t// Two more\n\t// lines.\n\told := n.Load()",
	).Replace(m.read("edits_test.go")))

	// A workload that settles gets no lag.
	m.explore(0, "replay", lease.Reproducer).has("the bug is gone")

	m.explore(0, "shrink", race.ID).has("fails 40 of 40", `hold "workloads.addOne+4"  # at edits_test.go`)
}

func TestStepsCountFromASlowStart(t *testing.T) {
	m := moduleThatRequiresUs(t, "regress")
	_, _, out := m.failure("assertion", "--run", "TestSlowStart", "--seeds", "0..5")
	out.has("1 step,", "fails 40 of 40")
}
