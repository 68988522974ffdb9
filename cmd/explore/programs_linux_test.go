package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func programsModule(t *testing.T) *module { return moduleThatRequiresUs(t, "programs") }

const kvSource = "cmd/kv/main.go"

// editKV changes the program kv, but not what it does.
func (m *module) editKV() { m.edit(kvSource, `"sync each write`, `"sync each write!`) }

// commit commits all of the module, in a repository that it makes if need be.
func (m *module) commit() {
	m.Helper()
	m.env = append(m.env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	m.shell(0, "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm change")
}

// publish makes a folder the only module proxy, and puts a version of a module with one main package there.
func (m *module) publish(path, version, source string) {
	m.Helper()
	goMod := "module " + path + "\n\ngo 1.26\n"
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for name, text := range map[string]string{"go.mod": goMod, "main.go": source} {
		entry, _ := archive.Create(path + "@" + version + "/" + name)
		fmt.Fprint(entry, text)
	}
	if err := archive.Close(); err != nil {
		m.Fatal(err)
	}
	for suffix, text := range map[string]string{".info": `{"Version": "` + version + `"}`, ".mod": goMod, ".zip": zipped.String()} {
		m.write("../proxy/"+path+"/@v/"+version+suffix, text)
	}
	// The module cache is the test's own, and is filled from the downloads in the real one.
	downloads := filepath.Join(strings.TrimSpace(m.run(0, "go", "env", "GOMODCACHE").text), "cache", "download")
	asURL := func(dir string) string { return (&url.URL{Scheme: "file", Path: dir}).String() }
	m.env = append(m.env, "GOPROXY="+asURL(filepath.Join(m.dir, "../proxy"))+","+asURL(downloads), "GOSUMDB=off", "GOMODCACHE="+filepath.Join(m.dir, "../modules"))
	m.Cleanup(func() { m.run(0, "go", "clean", "-modcache") })
}

// ofTest returns the part of a sweep's output that is about one test that failed.
func (o output) ofTest(name string) output {
	o.Helper()
	_, rest, _ := strings.Cut(o.has(" "+name+": ").text, " "+name+": ")
	part, _, _ := strings.Cut(rest, "\nFAIL  ")
	return output{o.T, part}
}

// frontier returns what the guided search of the corpus's only test has saved.
func (m *module) frontier() (f struct {
	Tries    int
	Features []uint64
	States   []struct {
		Ways []struct{ Recipe json.RawMessage }
	}
}) {
	m.Helper()
	if err := json.Unmarshal([]byte(m.read(m.await(".seedsweep/frontiers/*/*.json"))), &f); err != nil {
		m.Fatal(err)
	}
	return f
}

func TestProgramsLiveAndHaveChildren(t *testing.T) {
	m := programsModule(t)
	m.explore(exitOK, "./lives", "--seeds", "0..10", "--verify").has("7 passed")
	m.explore(exitOK, "./children", "--run", ".", "--seeds", "0..3", "--verify").has("13 passed", `starting the program "git"`)
}

func TestProgramsDieWithTheirOwnLastWords(t *testing.T) {
	m := programsModule(t)
	out := m.explore(exitFailure, "./deaths", "--skip", "Race", "--seeds", "0", "--no-shrink", "--hang", "1s", "--memory", "64MiB", "-v").lacks("another node's words")
	for test, texts := range map[string][]string{
		"TestPanic":     {"panic: bare", "| last words", "main.main  bare/main.go", " on a "},
		"TestAssertion": {"assertion: it holds", "deaths.asserting"},
		"TestAbort":     {"signal: aborted", "| last words", "deaths.aborting"},
		"TestOwnAbort":  {"signal: aborted", "deaths.aborting"},
		"TestExit":      {"exit: ", "| last words", "no good", "deaths.exiting"},
		"TestFatal":     {"unlock of unlocked mutex", "| last words", "deaths.unlocking"},
		"TestHang":      {"hang: ", "| last words", "deaths.hanging"},
		"TestMemory":    {"memory: ", "| last words", "deaths.hoarding"},
		"TestUnjoined":  {"alone", "deaths.orphaning"},
		"TestClosure":   {"closure that captures variables"},
		"TestDeadlock":  {"deadlock: ", "deaths.locking"},
	} {
		out.ofTest(test).has(texts...)
	}
}

func TestProgramsRace(t *testing.T) {
	_, _, out := programsModule(t).failure("race", "./deaths", "--run", "TestRace", "--race", "--seeds", "0..2", "--no-shrink")
	out.has("deaths.racing")
}

func TestProgramsRepeatOnAnyWorkers(t *testing.T) {
	m := programsModule(t)
	for _, workers := range []string{"0", "2"} {
		m.explore(exitFailure, "./kv", "--run", "Synced|Unsynced|Stalled", "--seeds", "0..12", "--verify", "--leaks", "--no-shrink",
			"--workers", workers, "--corpus", "w"+workers, "--json", "w"+workers+".json")
	}
	m.sameReport("w0", "w2")
	equal(t, "statuses", m.readJSON(filepath.Join(m.dir, "w0.json")).statuses(), "TestSynced passed, TestUnsynced failed, TestStalled passed")
}

func TestProgramsFailureIsShrunkKeptAndFixed(t *testing.T) {
	m := programsModule(t)
	_, f, _ := m.failure("assertion", "./kv", "--run", "TestUnsynced", "--seeds", "0..100") // with fewer, the verdict takes far more seeds
	if f.Steps > 3 || f.StepsBefore <= f.Steps {
		t.Errorf("%d steps were shrunk to %d", f.StepsBefore, f.Steps)
	}
	m.explore(exitFailure, "replay", f.ID).has("This is the recorded run").lacks("has changed")
	kept := m.explore(exitOK, "corpus", "keep", f.ID).after("kept ")
	m.editKV()
	m.explore(exitFailure, "replay", f.ID).has(`The program "../cmd/kv" has changed`).lacks("The code has changed")
	m.edit(kvSource, "if *syncs {", "if *syncs || true {")
	m.explore(exitOK, "replay", kept).has("the bug is gone")
	m.explore(exitOK, "replay", f.ID).has(`The program "../cmd/kv" has changed`).lacks("Nothing has changed")
}

// inheritCoverage gives TestSynced a frontier as the first release wrote them. Its state is one of coverage, so a search
// counts edges in its first run.
func (m *module) inheritCoverage() {
	m.write(".seedsweep/frontiers/example.com+workloads+kv/TestSynced.json", `{"Of":"another build","Features":[17],"Tries":5,"Salt":0,"Starts":5,
		"States":[{"Goal":"","Best":0,"Feature":17,"Lost":0,"Depth":1,"Tries":0,"Visits":0,"Ways":[{"Recipe":[{"Count":0,"Seed":7}],"Draws":9}]}]}`)
}

func TestProgramsGuideASearchUntilTheyChange(t *testing.T) {
	m := programsModule(t)
	m.inheritCoverage()
	search := func() int {
		m.explore(exitOK, "./kv", "--run", "TestSynced", "--seeds", "0..2", "--guided", "8")
		return m.frontier().Tries
	}
	// A run of an earlier build's recipe is no new try.
	equal(t, "tries after a search", search(), 5+7)
	const programShift = 36 // a feature's higher bits say which program it is of
	if !slices.ContainsFunc(m.frontier().Features, func(feature uint64) bool { return feature>>programShift != 0 }) {
		t.Error("the search saw no edge of the program")
	}
	equal(t, "tries after a second search", search(), 5+7+8)
	leads := map[string]bool{}
	for _, state := range m.frontier().States {
		leads[string(state.Ways[0].Recipe)] = true
	}
	if len(leads) == 0 {
		t.Fatal("the search has no recipe to pass on")
	}
	m.editKV()
	equal(t, "tries after an edit", search(), 5+7+8+8-len(leads))
}

func TestProgramsMustMatchToMergeOrResume(t *testing.T) {
	m := programsModule(t)
	shard := func(part string) {
		m.explore(exitOK, "./kv", "--run", "TestSynced", "--seeds", "0..4", "--shard", part+"/2", "--corpus", "shards/"+part)
	}
	// killed stops a long sweep once it has written a checkpoint, and returns what it printed.
	killed := func() output {
		const pattern = ".seedsweep/sweeps/*.sweep"
		began := time.Now()
		var printed bytes.Buffer
		cmd := m.command(binary, "./kv", "--run", "TestSynced", "--seeds", "0..1000000", "--workers", "1")
		cmd.Stderr = &printed
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for {
			info, err := os.Stat(filepath.Join(m.dir, m.await(pattern)))
			if err == nil && info.ModTime().After(began) {
				break
			}
			time.Sleep(10 * time.Millisecond)
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return output{t, printed.String()}
	}
	shard("1")
	shard("2")
	m.explore(exitOK, "corpus", "merge", "shards")
	killed()
	killed().has("resuming")
	m.editKV()
	killed().has(`the program "../cmd/kv" has changed`).lacks("resuming")
	shard("2")
	m.explore(exitCouldNotRun, "corpus", "merge", "shards").has(`different builds of the program "../cmd/kv"`)
}

// sweepCommand sweeps a test that only starts a program.
func (m *module) sweepCommand(status int, pkg string) output {
	m.Helper()
	return m.explore(status, "./deaths", "--run", "TestCommand", "--seeds", "0..3", "--no-shrink", "--env", "COMMAND="+pkg)
}

func (m *module) cannotBuild(pkg, why string) {
	m.Helper()
	out := m.sweepCommand(exitCouldNotRun, pkg)
	label := fmt.Sprintf("sim.Command(%q): ", pkg)
	output{m.T, out.after(label)}.has(why)
	equal(m, "lines about "+pkg, strings.Count(out.text, label), 1)
}

func TestProgramsThatCannotBeBuilt(t *testing.T) {
	m := programsModule(t)
	m.env = []string{"GOPROXY=off"}
	m.write("cmd/broken/main.go", "package main\n\nfunc main() { missing() }\n")
	m.write("library/library.go", "package library\n")
	m.commit()
	m.cannotBuild("../cmd/broken", "undefined: missing")
	m.cannotBuild("../library", "must be package main")
	m.cannotBuild("../cmd/absent", "not found")
	m.cannotBuild("../cmd/...", "a program is one")
	m.cannotBuild("../cmd/kv@v9.9.9", "no revision v9.9.9")
	m.cannotBuild("../cmd/kv@", "must follow the @")
	m.explore(exitCouldNotRun, "build", "./deaths", "--env", "COMMAND=../cmd/broken").has("undefined: missing")
}

// Beside a workload, a sweep leaves ordinary tests out. These must not be taken for such.
func TestWorkloadsThatStopBehindAHelper(t *testing.T) {
	m := programsModule(t)
	m.explore(exitFailure, "./helped", "--seeds", "0", "--no-shrink").has("TestUnready", "not ready", "TestAbsent", "not found",
		"TestTable/unready", "no row after this one").lacks("TestOrdinary")
}

func TestProgramsUpgradeFromARevision(t *testing.T) {
	m := programsModule(t)
	m.edit(kvSource, `"new"`, `"old"`)
	m.commit()
	m.edit(kvSource, `"old"`, `"new"`)
	m.explore(exitOK, "./kv", "--run", "TestUpgrades", "--seeds", "0..20", "--env", "OLD=../cmd/kv@HEAD", "-v").
		has(`"a is old" in`, `"a is new" in`).lacks("no run reached")
}

const panicking = "package main\n\nimport \"fmt\"\n\nfunc main() {\n\tpanic(fmt.Sprint(\"released\"))\n}\n"

func TestProgramsOfOtherModules(t *testing.T) {
	m := programsModule(t)
	m.publish("example.com/released", "v1.0.0", panicking)
	m.sweepCommand(exitFailure, "example.com/released@v1.0.0").has("panic: released", "main.main  released@v1.0.0/main.go:6").lacks("runtime.main")
	m.cannotBuild("example.com/released@v1.0.1", "v1.0.1")
}

// requireHelper adds a module with no dot in its path, which is a program that no test imports.
func (m *module) requireHelper(source string) {
	m.write("../helper/go.mod", "module helper\n\ngo 1.26\n")
	m.write("../helper/main.go", source)
	m.write("go.mod", m.read("go.mod")+"\nrequire helper v0.0.0\n\nreplace helper => ../helper\n")
}

func TestProgramsFramesAndGoalsAreTheUsers(t *testing.T) {
	m := programsModule(t)
	m.requireHelper("package main\n\nimport \"math/rand\"\n\nfunc main() {\n\tif rand.Intn(2) == 0 {\n\t\tpanic(\"alike\")\n\t}\n\tother()\n}\n\nfunc other() { panic(\"alike\") }\n")
	m.explore(exitFailure, "./deaths", "--run", "TestCommand", "--seeds", "0..20", "--no-shrink", "--env", "COMMAND=helper").has("2 distinct failures")

	m.edit(kvSource, "func check(", "func unused() { sim.Reachable(\"nobody calls it\") }\n\nfunc check(")
	m.explore(exitOK, "./kv", "--run", "TestSynced", "--seeds", "0..3").has("1 goal that no run reached", `"nobody calls it"  example.com/workloads/cmd/kv/main.go`)
	m.explore(exitFailure, "./kv", "--run", "TestNeverReady", "--seeds", "0", "--no-shrink").lacks("nobody calls it")
}

func TestProgramsUnderGoTest(t *testing.T) {
	m := programsModule(t)
	const sound, broken = "package main\n\nfunc main() {}\n", "package main\n\nfunc main() { panic(\"edited\") }\n"
	m.requireHelper(sound)
	m.write("cmd/own/main.go", sound)
	m.commit()
	deaths := &module{T: t, dir: filepath.Join(m.dir, "deaths")}
	for _, c := range []struct {
		pkg    string
		change func()
	}{
		{"helper", func() { m.write("../helper/main.go", broken) }},
		{"../cmd/own", func() { m.write("cmd/own/main.go", broken) }},
		{"../cmd/own@HEAD", m.commit},
	} {
		deaths.env = []string{"COMMAND=" + c.pkg}
		deaths.cachedGoTest("TestCommand")
		c.change()
		deaths.run(1, "go", "test", ".", "-run", "TestCommand").has("panic: edited")
	}
}

func TestProgramsAreBundled(t *testing.T) {
	m := programsModule(t)
	m.edit(kvSource, "check(file.Sync())", "check(file.Sync())\n\t\t} else if info.Size() > 1 {\n\t\t\tgo func() { panic(\"long\") }()", "func check(", "func unused() { sim.Reachable(\"nobody calls it\") }\n\nfunc check(")
	elsewhere := &module{T: t, dir: t.TempDir(), env: []string{"PATH=/nowhere"}}
	sweeper := filepath.Join(elsewhere.dir, "sweeper")
	m.explore(exitOK, "build", "-o", sweeper, "--guided", "--env", "OLD=example.com/workloads/cmd/kv", "./kv")
	args := []string{"--run", "Synced|Unsynced|Upgrades", "--seeds", "0..4", "--guided", "4", "--no-shrink", "--env", "OLD=example.com/workloads/cmd/kv", "--json", "report.json", "./kv"}
	m.inheritCoverage()
	elsewhere.inheritCoverage()
	m.explore(exitFailure, args...)
	out := elsewhere.run(exitFailure, sweeper, args...).has("panic: long", "nobody calls it")
	equal(t, "report", strings.ReplaceAll(elsewhere.read("report.json"), sweeper, "explore"), m.read("report.json"))
	elsewhere.shell(exitFailure, out.after("replay: ")).has("This is the recorded run")
	elsewhere.run(exitCouldNotRun, sweeper, "--run", "Upgrades", "--env", "OLD=../cmd/bare").has(`sim.Command("../cmd/bare"): explore build did not bundle it`)
}

// running returns the processes whose executables are in a folder.
func running(dir string) (pids []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range links {
		if executable, _ := os.Readlink(link); strings.HasPrefix(executable, dir+"/") {
			pids = append(pids, filepath.Base(filepath.Dir(link)))
		}
	}
	return pids
}

func TestProgramsEndWithAKilledDriver(t *testing.T) {
	m := programsModule(t)
	cache := t.TempDir()
	m.env = []string{"XDG_CACHE_HOME=" + cache}
	for _, c := range []struct {
		pkg, test string
		// The kill comes once there have been so many processes at a time, and the delay has passed.
		processes int
		delay     time.Duration
	}{
		{"./kv", "TestSynced", 1, 0},
		{"./kv", "TestSynced", 3, 0},
		{"./kv", "TestSynced", 5, 300 * time.Millisecond},
		{"./deaths", "TestHang", 5, 300 * time.Millisecond},
		{"./children", "TestPipes", 5, 50 * time.Millisecond},
	} {
		cmd := m.command(binary, c.pkg, "--run", c.test, "--seeds", "0..1000000", "--workers", "2", "--hang", "1h")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		met := eventually(5*time.Minute, func() bool { return len(running(cache)) >= c.processes })
		time.Sleep(c.delay)
		_ = cmd.Process.Signal(syscall.SIGKILL)
		_ = cmd.Wait()
		if !met || !eventually(10*time.Second, func() bool { return len(running(cache)) == 0 }) {
			t.Fatalf("%+v: the moment came: %v; the processes %v are left", c, met, running(cache))
		}
	}
}

func eventually(limit time.Duration, holds func() bool) bool {
	for end := time.Now().Add(limit); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

func TestProgramsAreOfferedByInit(t *testing.T) {
	m := &module{T: t, dir: t.TempDir()}
	t.Parallel()
	m.write("go.mod", "module shop\n\ngo 1.26\n")
	m.write("main.go", "package main\n\nfunc main() { panic(\"no server\") }\n")
	m.write("cmd/web/main.go", "package main\n\nimport \"net/http\"\n\nfunc main() { panic(http.ListenAndServe(\":8080\", nil)) }\n")
	command := m.explore(exitOK, "init").has("it runs ../cmd/web", "EDIT").after("with: ") + " --seeds 0..20"
	const file = "simtest/workload_test.go"
	output{t, m.read(file)}.has(`w.Start("server", sim.Command("../cmd/web"))`, `sim.Command("..")`)
	equal(t, "what gofmt would change", m.run(0, "gofmt", "-l", file).text, "")
	m.shell(exitCouldNotRun, command).has("skip", "marked EDIT")
	m.edit(file, "t.Skip(", "t.Log(")
	m.shell(exitOK, command+" -v").has("20 runs passed", "crash")
}
