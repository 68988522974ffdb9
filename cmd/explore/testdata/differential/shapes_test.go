// Package differential has what the generated tests call, and the shapes that are not tests.
package differential

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// dirty makes TestMain fail, as a leak checker would.
var dirty bool

func TestMain(m *testing.M) {
	status := m.Run()
	if dirty {
		status = 1
	}
	os.Exit(status)
}

//go:embed testdata/*.txt
var embedded embed.FS

var zero int

func helper(t *testing.T, f func()) {
	t.Helper()
	f()
}

// checkFile returns a function that fails only if a fixture was found and is bad.
func checkFile(t *testing.T) func([]byte, error) {
	return func(text []byte, _ error) {
		if string(text) == "bad" {
			t.Error("the fixture is bad")
		}
	}
}

func needFile(t *testing.T) func([]byte, error) {
	return func(text []byte, err error) {
		if string(text) != "good" {
			t.Errorf("got %q, %v", text, err)
		}
	}
}

func besideSource(name string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), name)
}

func runTests(t *testing.T, f func(*testing.T)) {
	all := func(string, string) (bool, error) { return true, nil }
	if !testing.RunTests(all, []testing.InternalTest{{Name: "Inner", F: f}}) {
		t.Error("the inner test failed")
	}
}

func TestRunTestsRight(t *testing.T) {
	ran := false
	runTests(t, func(*testing.T) { ran = true })
	if !ran {
		t.Error("the inner test did not run")
	}
}

func TestRunTestsWrong(t *testing.T) { runTests(t, func(t *testing.T) { t.Fail() }) }

func Example_right() {
	fmt.Println("a")
	// Output: a
}

func Example_wrong() {
	fmt.Println("a")
	// Output: b
}

func Example_unorderedRight() {
	fmt.Println("b\na")
	// Unordered output:
	// a
	// b
}

func Example_silentWrong() {
	fmt.Println("a")
	// Output:
}

func Example_panics() {
	fmt.Println("a")
	panic("planted")
	// Output: a
}

func Example_neverRun() { panic("it has no output comment") }

func notSeven(t *testing.T, n int) {
	if n == 7 {
		t.Error("seven")
	}
}

func FuzzRight(f *testing.F) {
	f.Add(1)
	f.Fuzz(notSeven)
}

func FuzzAddedSeed(f *testing.F) {
	f.Add(1)
	f.Add(7)
	f.Fuzz(notSeven)
}

func FuzzStoredSeed(f *testing.F) { f.Fuzz(notSeven) }

func FuzzSetUp(f *testing.F) { f.Fatal("planted") }
