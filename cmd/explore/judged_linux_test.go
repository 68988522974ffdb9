package main

import (
	"path/filepath"
	"testing"
)

func TestNetworkFaultsReachTheWorkload(t *testing.T) {
	m := moduleThatRequiresUs(t, "judged")
	_, f, out := m.failure("assertion", "--run", "TestRetryIsAppliedTwice", "--seeds", "0..100")
	out.has("each deposit counts once")
	m.explore(exitFailure, "replay", f.Reproducer)
}

func TestFaultsThatNeverStrikeFailTheSweep(t *testing.T) {
	m := moduleThatRequiresUs(t, "judged")
	for test, family := range map[string]string{"TestLinksAreSpared": "partition", "TestNoNodeIsNamed": "kill", "TestNoDiskIsUsed": "disk error"} {
		m.explore(exitFailure, "--run", test, "--seeds", "0..40").has("asks for " + family + " faults").lacks("each deposit")
	}
	m.explore(exitOK, "--run", "TestNoDiskIsUsed", "--seeds", "0")
	for _, shard := range []string{"1", "2"} {
		m.explore(exitOK, "--run", "TestNoDiskIsUsed", "--seeds", "0..40", "--shard", shard+"/2", "--corpus", filepath.Join("shards", shard))
	}
	m.explore(exitFailure, "corpus", "merge", "shards").has("asks for disk error faults")
}

func TestChecksThatDidNotRunAreNoPass(t *testing.T) {
	m := moduleThatRequiresUs(t, "judged")
	report, out := m.sweep(exitCouldNotRun, "--run", "Another|ByHand", "--seeds", "0..60")
	equal(t, "statuses", report.statuses(), "TestWorkloadInsideAnother inconclusive, TestWorkloadAfterAnother passed, "+
		"TestWorkloadAfterAnother/after passed, TestFaultsLeaveWhatWasDoneByHand passed")
	out.has("TestWorkloadInsideAnother/inside never ran")
	m.explore(exitCouldNotRun, "--run", "ShutOut", "--seeds", "0..3").has(`the invariant "open" was blocked`)
	m.explore(exitFailure, "--run", "TestRareBug", "--timeout", "1m", "--seeds", "0..2000").has("the rare bug").lacks("stopped early")
}

func TestInitialisationFollowsTheSeed(t *testing.T) {
	m := plainModule(t)
	report, out := m.sweep(exitFailure, "--seeds", "0..64", "./boot")
	equal(t, "statuses", report.statuses(), "TestCoin failed, TestNotMidnight passed")
	if failed := report.Tests[0].Failed; failed == 64 {
		t.Error("the coin fell the same way on every seed")
	}
	m.shell(exitFailure, out.after("or: ")).has("This is the recorded run")

	// Seed 0 must boot, or no test is found.
	fragile := "FRAGILE=lucky"
	if m.command(binary, "--seeds", "0", "--run", "NotMidnight", "--env", fragile, "./boot").Run() != nil {
		fragile = "FRAGILE=unlucky"
	}
	_, _, out = m.failure("panic", "--seeds", "0..64", "--run", "NotMidnight", "--env", fragile, "./boot")
	m.shell(exitFailure, out.after("or: ")).has("an unlucky start")
}

func TestSkipLeavesTestsOut(t *testing.T) {
	m := plainModule(t)
	report, _ := m.sweep(exitOK, "--seeds", "0", "-skip", "Refused|Host", "./healthy")
	equal(t, "statuses", report.statuses(), "TestSleep passed, TestSkipped skipped")
	m.explore(exitOK, "--seeds", "0", "--run", "TestEnv", "--skip", "TestEnv/broken", "./bugs")
	m.explore(exitCouldNotRun, "--skip", ".", "./healthy").has("--skip")
}

func TestForCutsOffARun(t *testing.T) {
	m := plainModule(t)
	m.explore(exitCouldNotRun, "--for", "100ms", "--hang", "1h", "--run", "TestHang", "./bounds").has("--for ran out")
	m.explore(exitCouldNotRun, "--for", "2s", "--hang", "1h", "--run", "TestSometimesSpins", "./bounds").has("--for ran out")
}

func TestKnownFailureHidesNoneThatFollows(t *testing.T) {
	m := plainModule(t)
	const source = "package two\nimport \"testing\"\nfunc Test(t *testing.T) {\nt.Error(\"old\")\n// more\n}\n"
	m.write("two/two_test.go", source)
	_, old, _ := m.failure("test", "--seeds", "0..5", "./two")
	m.edit("two/two_test.go", "// more", `t.Error("fresh")`)
	m.failure("test", "--seeds", "0..5", "./two") // without an excuse, only the first counts
	out := m.explore(exitFailure, "--seeds", "0..5", "--allow-known", "./two").has("test: fresh")
	m.shell(exitFailure, out.after("or: ")).has("test: fresh")
	m.explore(exitOK, "corpus", "keep", old.ID, "--known", "https://example.com/2")
	m.explore(exitFailure, "--seeds", "0..5", "./two").has("expected test: old", "test: fresh")
}

func TestAllowKnownDoesNotWidenWhatWasExpected(t *testing.T) {
	m := workloadModule(t)
	m.edit("kv/kv_test.go", "new problem", "known too")
	args := []string{"--seeds", "0..100", "--run", "HidesNothing", "--allow-known", "./kv"}
	m.explore(exitOK, args...)
	m.write("kv/kv_test.go", (&module{T: t, dir: "testdata/workloads"}).read("kv/kv_test.go"))
	m.explore(exitFailure, args...).has("new problem")
}
