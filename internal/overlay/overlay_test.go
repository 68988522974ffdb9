package overlay

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func goroot(t *testing.T) string {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

func TestHooksKeepLineNumbers(t *testing.T) {
	root := goroot(t)
	files, err := hookToolchain(root)
	if err != nil {
		t.Fatal(err)
	}
	edited := 0
	for name, text := range files {
		if original, err := os.ReadFile(filepath.Join(root, "src", name)); err == nil {
			edited++
			if bytes.Count(original, []byte("\n")) != bytes.Count(text, []byte("\n")) {
				t.Errorf("%s has another number of lines", name)
			}
		}
	}
	if edited < 20 {
		t.Errorf("only %d files were edited", edited)
	}
}

func TestHookThatFindsNoPlace(t *testing.T) {
	root, cache := t.TempDir(), filepath.Join(t.TempDir(), "cache")
	if err := os.MkdirAll(filepath.Join(root, "src/runtime"), 0o755); err != nil {
		t.Fatal(err)
	}
	source := "package runtime\n\ntype g struct{}\n\nfunc main() {}\n"
	if err := os.WriteFile(filepath.Join(root, "src/runtime/proc.go"), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := Prepare(root, "go1.99.0", cache)
	if err == nil || !strings.Contains(err.Error(), "go1.99.0") || !strings.Contains(err.Error(), "gcenable") {
		t.Errorf("want an error naming the version and the place, got %v", err)
	}
	if _, err := os.Stat(cache); err == nil {
		t.Error("something was written")
	}
}
