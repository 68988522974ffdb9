package overlay

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/seedsweep/seedsweep/sim/engine"
)

// The engine's import path here, and in the standard library. There it reaches a module that does
// not require seedsweep, and changes no dependency's version.
const (
	enginePath = "github.com/seedsweep/seedsweep/sim/engine"
	engineRoot = "seedsweep/engine"
)

func injectEngine(e *editor, pkg string) error {
	return fs.WalkDir(engine.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == "source.go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := engine.Source.ReadFile(name)
		e.added[path.Join(pkg, name)] = bytes.ReplaceAll(text, []byte(`"`+enginePath), []byte(`"`+engineRoot))
		return err
	})
}

var callNumber = regexp.MustCompile(`SYS_(\w+) += (\d+)`)

// nameCalls gives the engine the names of system calls, from the toolchain's own list.
func nameCalls(e *editor, pkg string) error {
	for _, arch := range architectures {
		list, err := os.ReadFile(filepath.Join(e.goroot, "src/cmd/vendor/golang.org/x/sys/unix/zsysnum_linux_"+arch+".go"))
		if err != nil {
			return err
		}
		text := []byte("package engine\n\nfunc hookedCallName(number uintptr) string {\n\tswitch number {\n")
		for _, m := range callNumber.FindAllSubmatch(list, -1) {
			text = fmt.Appendf(text, "\tcase %s:\n\t\treturn %q\n", m[2], bytes.ToLower(m[1]))
		}
		e.added[path.Join(pkg, addedPrefix+"calls_"+arch+".go")] = append(text, "\t}\n\treturn \"\"\n}\n"...)
	}
	return nil
}
