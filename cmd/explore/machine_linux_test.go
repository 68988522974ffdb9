package main

import (
	"os"
	"path/filepath"
	"testing"
)

const readsItsWorkspace = `package a

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestFiles(t *testing.T) {
	_, file, _, _ := runtime.Caller(0)
	for _, path := range []string{"../../shared/data", filepath.Join(file, "../../../shared/data"), "/src/link"} {
		if text, err := os.ReadFile(path); string(text) != "shared" {
			t.Errorf("%s has %q: %v", path, text, err)
		}
	}
	if target, err := os.Readlink("link"); target != "../../shared/data" {
		t.Errorf("the link is to %q: %v", target, err)
	}
	if info, err := os.Stat("../../shared/data"); err != nil || info.Mode() != 0o755 {
		t.Errorf("got %v, %v", info, err)
	}
}
`

func TestARunSeesItsWorkspace(t *testing.T) {
	t.Parallel()
	m := &module{T: t, dir: t.TempDir(), env: []string{"GOWORK="}}
	m.write("go.work", "go 1.26\nuse ./services/a\n")
	m.write("services/a/go.mod", "module example.com/a\ngo 1.26\n")
	m.write("services/a/a_test.go", readsItsWorkspace)
	m.write("shared/data", "shared")
	if err := os.Chmod(filepath.Join(m.dir, "shared/data"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("../../shared/data", filepath.Join(m.dir, "services/a/link")); err != nil {
		t.Fatal(err)
	}
	m.explore(exitOK, "--seeds", "0", "./services/a").has("1 passed")
}

func TestAFailureThatNeedsTheStrictDiskSaysSo(t *testing.T) {
	t.Parallel()
	m := &module{T: t, dir: clone}
	sweep := func(args ...string) output {
		return m.explore(exitOK, append(args, "--seeds", "0..50", "-v", "--corpus", t.TempDir(), "./workloads/examples/wal")...)
	}
	sweep("--run", "TestNoDirectorySync").has("needs the strict disk: on a common one, syncing a file also syncs its name")
	sweep("--run", "TestNoSync", "--disk", "strict").has("is never lost").lacks("needs the strict disk")
}
