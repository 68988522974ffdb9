package conformance

import (
	"encoding/json"
	"os/exec"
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
	if err := json.Unmarshal(explore(t, "--seeds", "0..10", "--verify", "--no-shrink", "--json", "-", "./sockets"), &report); err != nil {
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
