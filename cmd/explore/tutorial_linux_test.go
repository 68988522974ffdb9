package main

import (
	"strings"
	"testing"
)

func TestTutorial(t *testing.T) {
	t.Parallel()
	_, source, _ := strings.Cut((&module{T: t, dir: "../../docs"}).read("tutorial.md"), "```go\n")
	source, _, _ = strings.Cut(source, "```")
	m := &module{T: t, dir: t.TempDir()}
	m.write("go.mod", "module example.com/bank\n\ngo 1.26\n")
	m.write("bank_test.go", source)
	_, f, _ := m.failure("deadlock", "--run", "TestTransfers")
	m.explore(exitOK, "corpus", "keep", f.ID)
	m.write("bank_test.go", strings.Replace(source, "&b, &a", "&a, &b", 1))
	m.explore(exitOK, "--run", "TestTransfers", "--seeds", "0..20").has("kept: ", "fails in 0 of")
}
