package conformance

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"testing"
)

func explore(t *testing.T, args ...string) []byte {
	t.Helper()
	binary := t.TempDir() + "/explore"
	if out, err := exec.Command("go", "build", "-C", "../..", "-o", binary, "./cmd/explore").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	out, err := exec.Command(binary, append(args, "--corpus", t.TempDir())...).Output()
	if exit, ok := err.(*exec.ExitError); ok {
		t.Fatalf("%v\n%s%s", err, out, exit.Stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestSimulatedKernelPassesToo(t *testing.T) {
	var report struct {
		Tests []struct {
			Test, Status string
			Refused      []string
		}
	}
	if err := json.Unmarshal(explore(t, "--seeds", "0..3", "--verify", "--no-shrink", "--json", "-", "./sockets", "./files"), &report); err != nil {
		t.Fatal(err)
	}
	if len(report.Tests) == 0 {
		t.Error("no test ran")
	}
	for _, test := range report.Tests {
		if test.Status != "passed" {
			t.Errorf("%+v", test)
		}
	}
}

var transcriptLine = regexp.MustCompile(`call \d+\.\d+ .*`)

func TestFileCallsGiveTheSameResults(t *testing.T) {
	out, err := exec.Command("go", "test", "-v", "-count=1", "-run", "TestRandomCalls", "./files").Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	real := transcriptLine.FindAll(out, -1)
	simulated := transcriptLine.FindAll(explore(t, "replay", "0", "--run", "TestRandomCalls", "./files"), -1)
	if len(real) < 10_000 || len(real) != len(simulated) {
		t.Errorf("%d calls on Linux, and %d in the simulation", len(real), len(simulated))
	}
	for i := range min(len(real), len(simulated)) {
		if string(real[i]) != string(simulated[i]) {
			t.Fatalf("Linux:     %s\nsimulated: %s", real[i], simulated[i])
		}
	}
}
