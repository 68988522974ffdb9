package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// A shape is a piece of a generated test. In a setting, BODY stands for what runs in it.
type shape struct{ name, code string }

var plantedFaults = []shape{
	{"Error", `t.Error("planted")`},
	{"Errorf", `t.Errorf("planted %d", 1)`},
	{"EmptyError", `t.Error()`},
	{"Fatal", `t.Fatal("planted")`},
	{"Fail", `t.Fail()`},
	{"FailNow", `t.FailNow()`},
	{"ErrorThenSkip", `t.Error("planted"); t.Skip()`},
	{"ErrorAfterSkip", `defer t.Error("planted"); t.Skip()`},
	{"Panic", `panic("planted")`},
	{"PanicNil", `panic(nil)`},
	{"NilPointer", `var p *int; *p = 1`},
	{"NilMap", `var m map[int]int; m[1] = 1`},
	{"Index", `_ = []int{}[zero]`},
	{"Divide", `_ = 1 / zero`},
	{"Assertion", `_ = any(1).(string)`},
	{"ClosedTwice", `c := make(chan int); close(c); close(c)`},
	{"Unlocked", `new(sync.Mutex).Unlock()`},
	{"Goexit", `runtime.Goexit()`},
	{"Exit", `os.Exit(3)`},
	{"ExitZero", `os.Exit(0)`},
	{"LogFatal", `log.Fatal("planted")`},
	{"Receive", `<-make(chan int)`},
	{"Select", `select {}`},
	{"Relock", `var mu sync.Mutex; mu.Lock(); mu.Lock()`},
	{"Main", `dirty = true`},
	{"RelativeFixture", `checkFile(t)(os.ReadFile("testdata/bad.txt"))`},
	{"EmbeddedFixture", `checkFile(t)(embedded.ReadFile("testdata/bad.txt"))`},
	{"CallerFixture", `checkFile(t)(os.ReadFile(besideSource("testdata/bad.txt")))`},
}

var healthyBodies = []shape{
	{"Log", `t.Log("FAIL: only a word")`},
	{"Recovered", `defer func() { _ = recover() }(); panic("caught")`},
	{"Sleep", `time.Sleep(time.Millisecond)`},
	{"TempDir", `name := t.TempDir() + "/f"; _ = os.WriteFile(name, []byte("good"), 0o666); needFile(t)(os.ReadFile(name))`},
	{"RelativeFixture", `needFile(t)(os.ReadFile("testdata/good.txt"))`},
	{"EmbeddedFixture", `needFile(t)(embedded.ReadFile("testdata/good.txt"))`},
	{"CallerFixture", `needFile(t)(os.ReadFile(besideSource("testdata/good.txt")))`},
	{"Skip", `t.Skip("on purpose")`},
}

// A subtest can start in any of the outerSettings, but not in all of the innerSettings.
var (
	outerSettings = []shape{
		{"Helper", `helper(t, func() { BODY })`},
		{"Subtest", `t.Run("sub", func(t *testing.T) { BODY })`},
		{"Parallel", `t.Run("idle", func(t *testing.T) { t.Parallel() }); t.Run("sub", func(t *testing.T) { t.Parallel(); BODY })`},
		{"AfterSkip", `t.Run("skips", func(t *testing.T) { t.Skip() }); t.Run("sub", func(t *testing.T) { BODY })`},
		{"Deferred", `defer func() { BODY }()`},
	}
	innerSettings = []shape{
		{"Plain", `BODY`},
		{"Cleanup", `t.Cleanup(func() { BODY })`},
		{"Goroutine", `done := make(chan int); go func() { defer close(done); BODY }(); <-done; time.Sleep(10 * time.Millisecond)`},
		{"Timer", `done := make(chan int); time.AfterFunc(time.Millisecond, func() { defer close(done); BODY }); <-done; time.Sleep(10 * time.Millisecond)`},
		{"Bubble", `synctest.Test(t, func(t *testing.T) { BODY })`},
	}
)

// generateTests returns a file with every body in each inner setting, once alone and once in a random outer one.
func generateTests(random *rand.Rand) string {
	var file strings.Builder
	file.WriteString("package differential\n\n")
	file.WriteString(`import ("log"; "os"; "runtime"; "sync"; "testing"; "testing/synctest"; "time")` + "\n\n")
	add := func(prefix string, bodies []shape) {
		for _, body := range bodies {
			for _, inner := range innerSettings {
				code := strings.Replace(inner.code, "BODY", body.code, 1)
				fmt.Fprintf(&file, "func %s%s_%s(t *testing.T) { %s }\n", prefix, body.name, inner.name, code)
				outer := outerSettings[random.IntN(len(outerSettings))]
				code = strings.Replace(outer.code, "BODY", code, 1)
				fmt.Fprintf(&file, "func %s%s_%s_%s(t *testing.T) { %s }\n", prefix, body.name, inner.name, outer.name, code)
			}
		}
	}
	add("TestPlanted", plantedFaults)
	add("TestHealthy", healthyBodies)
	return file.String()
}

func TestVerdictsAgreeWithGoTest(t *testing.T) {
	m := newModule(t, "differential", "module example.com/differential\n\ngo 1.26\n")
	m.write("generated_test.go", generateTests(rand.New(rand.NewPCG(13, 1))))
	m.run(0, "go", "test", "-c", "-vet=off", "-o", "../real.test")
	report, _ := m.sweep(exitFailure, "--seeds", "0..2", "--no-shrink")
	statuses := map[string]string{}
	for _, test := range report.Tests {
		statuses[test.Test] = test.Status
		if test.Status == "failed" && test.Failed != test.Runs {
			t.Errorf("%s failed in only %d of %d runs", test.Test, test.Failed, test.Runs)
		}
	}

	names := strings.Fields(m.run(0, "../real.test", "-test.list=.").text)
	failures := 0
	for _, name := range names {
		// Each has a process to itself, since many end theirs. With no timeout, the runtime sees a deadlock at once.
		out, err := m.command("../real.test", "-test.paniconexit0", "-test.run=^"+name+"$").CombinedOutput()
		got := statuses[name]
		switch {
		case err != nil && strings.HasPrefix(name, "TestHealthy"):
			t.Errorf("%s is no healthy control:\n%s", name, out)
		case err != nil:
			failures++
			equal(t, name+", which fails under go test", got, "failed")
		case got != "skipped" || !strings.HasPrefix(name, "TestHealthySkip"):
			equal(t, name+", which passes under go test", got, "passed")
		}
	}
	equal(t, "tests that were swept", len(statuses), len(names))
	if failures < 280 {
		t.Errorf("only %d of the %d tests fail under go test", failures, len(names))
	}
}
