package build

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/corpus"
)

// writeModule writes a module of the files, given as pairs of a name and a text, and returns its folder.
func writeModule(t *testing.T, files ...string) string {
	t.Helper()
	t.Setenv("GOWORK", "off")
	dir := t.TempDir()
	for pair := range slices.Chunk(append(files, "go.mod", "module example.com/m\n\ngo 1.26\n"), 2) {
		path := filepath.Join(dir, pair[0])
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(pair[1]), 0o666))
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func testFile(constraint, name string) string {
	return "//go:build " + constraint + "\n\npackage m\n\nimport \"testing\"\n\nfunc " + name + "(*testing.T) {}\n"
}

func testNames(p *Package) string {
	var names []string
	for _, test := range p.Tests {
		names = append(names, test.Name)
	}
	return strings.Join(names, " ")
}

func TestWithAddsTags(t *testing.T) {
	dir := writeModule(t, "a_test.go", testFile("a", "TestA"), "b_test.go", testFile("b", "TestB"))
	b, err := One(t.Context(), dir, ".", Options{Tags: []string{"a"}}, zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	same, err := b.With(t.Context(), []string{"a"}, false)
	if same != b {
		t.Errorf("its own tag gave another binary: %v", err)
	}
	variant, err := b.With(t.Context(), []string{"b"}, false)
	if err != nil {
		t.Fatal(err)
	}
	if testNames(variant.Package) != "TestA TestB" || !slices.Equal(variant.Build.Flags, []string{"-tags=a,b"}) {
		t.Errorf("the variant has the tests %s and the flags %q", testNames(variant.Package), variant.Build.Flags)
	}
	again, err := b.With(t.Context(), []string{"b", "a"}, false)
	if again != variant {
		t.Errorf("the variant was built twice: %v", err)
	}
	b.Close()
	if !errors.Is(variant.file.Close(), os.ErrClosed) {
		t.Error("the variant outlived its binary")
	}
}

func TestWithInABundle(t *testing.T) {
	b := &Binary{Package: &Package{Path: "m"}, Build: corpus.Build{Flags: []string{"-tags=a"}}, toolchain: &Toolchain{bundle: &Bundle{}}}
	same, err := b.With(t.Context(), []string{"a"}, false)
	if same != b {
		t.Errorf("the tag that it was built with: %v", err)
	}
	_, err = b.With(t.Context(), []string{"b"}, true)
	if err == nil || !strings.Contains(err.Error(), "explore build --tags a,b --race") {
		t.Errorf("got %v", err)
	}
}
