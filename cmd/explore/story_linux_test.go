package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seedsweep/seedsweep/corpus"
)

// browse opens a page in Chromium, runs a script in it, and returns what it then holds. Without Chromium it skips.
func (m *module) browse(page, script string) output {
	m.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		m.Skip("the rest needs chromium")
	}
	m.write("driven.html", m.read(page)+"<script>"+script+"</script>")
	args := []string{"--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update", "--no-first-run", "--window-size=900,900"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	browser := exec.Command(chromium, append(args, "--user-data-dir="+m.TempDir(), "--dump-dom", "file://"+filepath.Join(m.dir, "driven.html"))...)
	browser.Env = append(os.Environ(), "HOME="+m.TempDir())
	dom, err := browser.Output()
	if err != nil {
		m.Fatal(err)
	}
	return output{m.T, string(dom)}
}

// lookAround puts into the page's title its lanes, what is cut off, and the rows before and after a click on a down time.
const lookAround = `
const all = selector => [...document.querySelectorAll(selector)], rows = () => all(".row").map(r => r.className).join();
const cut = all("html, pre, .row .text, .name, .span").filter(e => e.scrollWidth > e.clientWidth + 1).length;
const before = rows(), down = all(".span.down")[0], at = {bubbles: true, clientX: down.getBoundingClientRect().left};
for (const type of ["pointerdown", "pointerup"]) down.dispatchEvent(new PointerEvent(type, at));
document.title = ["lanes", all(".name").map(e => e.textContent), "cut", cut, "starts", before.includes("other,row log"),
	"then", rows().includes("row loss"), rows().length < before.length].join(" ");
`

func TestFromAFailureToItsCause(t *testing.T) {
	m := moduleThatRequiresUs(t, "story")
	_, f, out := m.failure("assertion", "--run", "TestNote", "--seeds", "0..200", "--fail-fast", "--html", "sweep.html")
	const shrunk = "the note survives: saves=1"
	equal(t, "message", f.Message, shrunk)
	out.has("do save n=0").lacks("faults:")
	equal(t, "whether it ends on the failure", strings.HasSuffix(out.text, "  "+f.ID+"  assertion: "+shrunk+"  (TestNote)\n"), true)
	output{t, m.read("sweep.html")}.has(shrunk, "This is the shrunk run")

	replay := func(args ...string) output {
		return m.explore(exitFailure, append([]string{"replay", f.ID}, args...)...)
	}
	replay("--html", "run.html", "--pcap", "run.pcap", "--disks", "disks").
		has(shrunk, "as it was shrunk", "action name=save n=0", "n2   | INFO ", "unsynced_lost", "add --traffic").lacks("data_delivered", `\x1b`)
	replay("--original").has("recipe "+f.Recipe, "This is the recorded run").lacks("as it was shrunk")
	replay("--traffic", "--node", "N2", "--from", "1s").has(`text="POST / HTTP/1.1`).lacks("node_started", "action")
	replay("--grep", "bystander|calm", "--until", "1ms").has("a bystander", "failure kind").lacks("calm", "node_started")
	m.explore(exitCouldNotRun, "replay", f.ID, "--node", "n3").has("it has workload, n2, n10")
	m.explore(exitCouldNotRun, "replay", f.ID, "--disks", "disks").has("not empty")

	equal(t, "the note at the failure", m.read("disks/n2/latest"), "")
	crash := strings.Fields(replay("--grep", "^fault name=crash").after(" #"))[0]
	m.explore(exitOK, "replay", f.ID, "--stop-at", crash, "--disks", "before")
	equal(t, "the note before the crash", m.read("before/n2/latest"), "milk 0")

	saved := regexp.MustCompile(`\S+  do save`).FindString(out.text)
	explained := m.explore(exitOK, "explain", f.ID, "--runs", "4").has("0 of 4  "+saved+" n=0", "lacks the line: damage n2 ")
	_, passing, _ := strings.Cut(explained.text, "Only the passing run logs:")
	output{t, passing}.has("recovered 6 bytes")

	m.write(f.Reproducer, strings.Replace(m.read(f.Reproducer), "n=0", "n=7", 1))
	replay().has("n=7", "has been edited")

	if tshark, err := exec.LookPath("tshark"); err == nil {
		packets := m.run(0, tshark, "-r", "run.pcap", "-n").has("POST / HTTP/1.1", "HTTP/1.1 200 OK")
		// A write may arrive in pieces. Any other remark on TCP is a complaint.
		output{t, strings.ReplaceAll(packets.text, "[TCP segment of a reassembled PDU]", "")}.lacks("Malformed", "[TCP ")
	}
	equal(t, "the page", m.browse("run.html", lookAround).after("<title>"), "lanes workload,n2,n10 cut 0 starts true then true true</title>")
}

func TestCrashIsTiedToWhatItMustInterrupt(t *testing.T) {
	m := moduleThatRequiresUs(t, "story")
	_, f, _ := m.failure("assertion", "--run", "TestWindow", "--seeds", "0..40", "--fail-fast")
	m.reliable(f).has(" during_disk=")

	_, f, _ = m.failure("assertion", "--run", "TestLateWrite", "--seeds", "0..3000", "--fail-fast")
	m.reliable(f).has(" during_disk=2 through=", " file=/table")
}

func TestShrinkingKeepsTheLengthThatAWorkloadSets(t *testing.T) {
	m := moduleThatRequiresUs(t, "story")
	m.explore(exitFailure, "--run", "TestLongCrashes", "--seeds", "0..20").has("for 2s").lacks("the old lease has expired")
}

func TestLargeFilesAreNoFailureOfMemory(t *testing.T) {
	m := moduleThatRequiresUs(t, "story")
	m.explore(exitCouldNotRun, "--run", "TestLargeFile", "--seeds", "0", "--memory", "64M").has("keep their files in memory")
}

func TestFaultsBetweenTwoStepsShrinkAndReplay(t *testing.T) {
	m := moduleThatRequiresUs(t, "story")
	for test, want := range map[string]struct {
		kind  string
		steps int
	}{"TestKilledBetween": {"kill", 2}, "TestPausedBetween": {"pause", 1}} {
		_, f, _ := m.failure("assertion", "--run", test, "--seeds", "0..60", "--fail-fast")
		m.reliable(f).has("fault "+want.kind+` a "workloads.`, "# at steps_test.go:")
		equal(t, "steps of "+test, f.Steps, want.steps)
		m.explore(exitFailure, "replay", f.ID).has("fault name=" + want.kind)
	}
}

// reliable returns a failure's reproducer, which must fail three times in four.
func (m *module) reliable(f failureJSON) output {
	m.Helper()
	text := m.read(f.Reproducer)
	if r, err := corpus.ParseReproducer(text); err != nil || !r.Rate.Reliable() {
		m.Errorf("it fails too seldom: %v\n%s", err, text)
	}
	return output{m.T, text}
}

func TestWaitsAreExplained(t *testing.T) {
	m := moduleThatRequiresUs(t, "story")
	_, _, out := m.failure("deadlock", "--run", "TestLeakedLock", "--seeds", "0..30", "--no-shrink")
	out.has("held by goroutine test.1, which took it in workloads.(*account).withdraw", "and has ended")

	_, _, out = m.failure("assertion", "--run", "TestNoRecovery", "--seeds", "0", "--no-shrink")
	out.has("a has 3 goroutines:\n          3 [chan receive] workloads.awaitLeader", "d has 3").lacks("::error::")
}

func TestFaultFollowsTheLeader(t *testing.T) {
	m := moduleThatRequiresUs(t, "story")
	_, f, _ := m.failure("assertion", "--run", "TestLeader", "--seeds", "0..40", "--fail-fast")
	named := strings.Fields(m.reliable(f).has(" busiest=1").after("fault crash "))[0]
	m.explore(exitFailure, "replay", f.ID).has("fault name=crash on=" + named)
}
