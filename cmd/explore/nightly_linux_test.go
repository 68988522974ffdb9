package main

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const twoTests = "TestRare|TestSound"

// sameReport compares two reports of --json, but for the names of their corpora.
func (m *module) sameReport(a, b string) {
	m.Helper()
	equal(m, "report", strings.ReplaceAll(m.read(a+".json"), `"`+a+"/", `"`), strings.ReplaceAll(m.read(b+".json"), `"`+b+"/", `"`))
}

func TestMergedShardsEqualOneSweep(t *testing.T) {
	m := moduleThatRequiresUs(t, "night")
	sweep := func(status int, args ...string) output {
		return m.explore(status, append([]string{"--run", twoTests, "--seeds", "0..601", "--epoch", "2"}, args...)...)
	}
	sweep(exitFailure, "--corpus", "whole", "--json", "whole.json").has("recipe 0@12")
	for _, part := range []string{"1", "3"} {
		sweep(exitFailure, "--shard", part+"/3", "--corpus", "shards/"+part)
	}
	m.explore(exitCouldNotRun, "corpus", "merge", "shards").has("shard 2/3 is missing")
	sweep(exitFailure, "--shard", "2/3", "--corpus", "shards/2")
	out := m.explore(exitFailure, "corpus", "merge", "shards", "--corpus", "merged", "--json", "merged.json").has("new to the corpus")
	m.sameReport("merged", "whole")
	m.shell(exitFailure, out.after("replay: ")).has("This is the recorded run")
	m.explore(exitOK, "corpus", "merge", "shards", "--corpus", "merged", "--allow-known").has("already in the corpus")

	sweep(exitFailure, "--shard", "2/3", "--corpus", "shards/2", "--stall", "0")
	m.explore(exitCouldNotRun, "corpus", "merge", "shards").has("different sweeps")
	m.write("night_test.go", strings.Replace(m.read("night_test.go"), "0.5", "0.4", 1))
	sweep(exitFailure, "--shard", "2/3", "--corpus", "shards/2")
	m.explore(exitCouldNotRun, "corpus", "merge", "shards").has("different builds")
	m.write("shards/2/sweeps/shard-2-of-3.sweep", "junk")
	m.explore(exitCouldNotRun, "corpus", "merge", "shards").has("shard-2-of-3.sweep", "damaged")
}

func TestKilledSweepResumes(t *testing.T) {
	m := moduleThatRequiresUs(t, "night")
	args := func(corpus string) []string {
		return []string{"--run", twoTests, "--seeds", "0..1500", "--corpus", corpus, "--json", corpus + ".json"}
	}
	m.explore(exitFailure, args("whole")...)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT} {
		corpus := fmt.Sprint("signal", int(signal))
		cmd := m.command(binary, args(corpus)...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		// It is held still for longer than a checkpoint is apart, so that one follows however fast it runs.
		m.await(corpus + "/failures/*/*/*.json")
		_ = cmd.Process.Signal(syscall.SIGSTOP)
		checkpoint := m.await(corpus + "/sweeps/*.sweep")
		before := m.read(checkpoint)
		time.Sleep(1100 * time.Millisecond)
		for _ = cmd.Process.Signal(syscall.SIGCONT); m.read(checkpoint) == before; {
			time.Sleep(time.Millisecond)
		}
		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
		m.explore(exitFailure, args(corpus)...).has("resuming").lacks("after 0 runs")
		m.sameReport(corpus, "whole")
	}
	m.explore(exitFailure, args("whole")...).lacks("resuming")
}

// await returns the first file that matches, once there is one.
func (m *module) await(pattern string) string {
	for ; ; time.Sleep(time.Millisecond) {
		if found, _ := filepath.Glob(filepath.Join(m.dir, pattern)); len(found) > 0 {
			return strings.TrimPrefix(found[0], m.dir)
		}
	}
}

func TestKnownFailuresAndTheirRates(t *testing.T) {
	m := moduleThatRequiresUs(t, "night")
	args := []string{"--run", "TestRare", "--seeds", "0..300", "--allow-known"}
	m.explore(exitFailure, args...).has("new to the corpus")
	m.explore(exitOK, append(args, "--epoch", "1")...).has("already in the corpus").lacks("JUMPED")
	out := m.explore(exitOK, append(args, "--test-flag", "-odds=2")...).has("JUMPED")
	m.shell(exitFailure, out.after("or: ")).has("This is the recorded run")
}

func TestTimeIsSharedAmongTests(t *testing.T) {
	report, _ := moduleThatRequiresUs(t, "night").sweep(exitOK, "--run", twoTests, "--for", "1s", "--test-flag=-odds=0")
	equal(t, "statuses", report.statuses(), "TestRare passed, TestSound passed")
}

func TestFullDiskIsNamedAndSparesTheRest(t *testing.T) {
	m := moduleThatRequiresUs(t, "night")
	m.explore(exitCouldNotRun, "--run", "TestRare", "--seeds", "0..100", "--json", "/dev/full", "--junit", "report.xml").has("/dev/full", "no space")
	output{t, m.read("report.xml")}.has("rare")
}

func TestBundleNeedsNoToolchainOrSource(t *testing.T) {
	m := moduleThatRequiresUs(t, "night")
	elsewhere := &module{T: t, dir: t.TempDir(), env: []string{"PATH=/nowhere"}}
	sweeper := filepath.Join(elsewhere.dir, "sweeper")
	m.explore(exitOK, "build", "-o", sweeper)
	want, _ := m.sweep(exitFailure, "--run", twoTests, "--seeds", "0..100")
	out := elsewhere.run(exitFailure, sweeper, "--run", twoTests, "--seeds", "0..100", "--json", "report.json")
	equal(t, "digest", elsewhere.readJSON(filepath.Join(elsewhere.dir, "report.json")).Tests[0].Digest, want.Tests[0].Digest)
	elsewhere.shell(exitFailure, out.after("replay: ")).has("This is the recorded run")
	elsewhere.run(exitOK, sweeper, "--run", "TestSound", "--for", "1s") // it has no counters to search by
	elsewhere.run(exitCouldNotRun, sweeper, "./other").has("it has example.com/workloads")
}

// This is the tutorial's workload.
func TestInitWritesAWorkloadThatRuns(t *testing.T) {
	m := &module{T: t, dir: t.TempDir()}
	t.Parallel()
	m.explore(exitCouldNotRun, "init").has("go mod init")
	m.write("go.mod", "module example.com/notes\n\ngo 1.26\n")
	command := m.explore(exitOK, "init").after("with: ")
	m.shell(exitOK, command+" --seeds 0..100").has("100 runs passed")
	m.explore(exitCouldNotRun, "init").has("exists")
	m.write("simtest/workload_test.go", strings.Replace(m.read("simtest/workload_test.go"), "return folder.Sync()", "return nil", 1))
	m.shell(exitFailure, command+" --seeds 0..100").has("acknowledged notes survive", "reproducer (2 steps")
}

func TestReportsKeepTextAsText(t *testing.T) {
	m := moduleThatRequiresUs(t, "night")
	m.explore(exitFailure, "--run", "TestMarkup", "--seeds", "0", "--no-shrink", "--stall", "0", "--html", "r.html", "--junit", "r.xml", "--markdown", "r.md")
	var junit struct {
		Failures int    `xml:"failures,attr"`
		Text     string `xml:"testsuite>testcase>failure"`
	}
	if err := xml.Unmarshal([]byte(m.read("r.xml")), &junit); err != nil || junit.Failures != 1 {
		t.Errorf("%d failures: %v", junit.Failures, err)
	}
	output{t, junit.Text}.has("</script><img src=x", "]]>")
	output{t, m.read("r.md")}.has("````text\n", "seedsweep reproducer 2").lacks("\x1b")
	output{t, m.read("r.html")}.lacks("<img", "http://", "https://")

	page := m.browse("r.html", `document.querySelector("[type=checkbox]").click()`).text
	if rows := strings.Count(page, `<div class="row `); rows == 0 || rows > 50 {
		t.Errorf("%d of 100,000 rows are drawn", rows)
	}
	for text, want := range map[string]bool{`class="row failure"`: true, `class="arrow"`: true, "<title>run": false} {
		equal(t, text, strings.Contains(page, text), want)
	}
}

func TestTwoSweepsShareACorpus(t *testing.T) {
	m := moduleThatRequiresUs(t, "night")
	args := func(epoch, corpus string) []string {
		return []string{"--run", "TestRare", "--seeds", "0..600", "--epoch", epoch, "--corpus", corpus}
	}
	other := m.command(binary, args("1", "shared")...)
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	got, f, _ := m.failure("assertion", args("0", "shared")...)
	_ = other.Wait()
	equal(t, "the other sweep's exit status", other.ProcessState.ExitCode(), exitFailure)
	alone, _, _ := m.failure("assertion", args("0", "alone")...)
	equal(t, "digest", got.Digest, alone.Digest)
	m.explore(exitFailure, "replay", f.ID, "--corpus", "shared").has("This is the recorded run")
	m.explore(exitFailure, "replay", f.Reproducer).has(f.ID)
}
