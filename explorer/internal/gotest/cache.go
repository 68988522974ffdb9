package gotest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// showToCache makes go test run the test again once any of the inputs has changed. Its cache knows only what
// this process opens, and for a folder that is the size and time of each file in it.
func showToCache(moduleDir string, inputs []string) {
	v := visitor{seen: map[string]bool{}}
	for _, input := range inputs {
		v.visit(fromModule(moduleDir, input), false)
	}
}

// fromModule spells a path as starting at the module's folder, if need be with "..". The cache
// ignores a path that does not, such as that of another module of the workspace.
func fromModule(moduleDir, path string) string {
	relative, err := filepath.Rel(resolved(moduleDir), resolved(path))
	if err != nil {
		return path
	}
	return below(moduleDir, relative)
}

// below is filepath.Join without the removal of "..".
func below(dir, name string) string { return dir + string(filepath.Separator) + name }

func resolved(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	return target
}

// unread are the folders that change often and hold no fixture.
var unread = []string{".git", ".hg", ".jj", ".svn", ".seedsweep"}

type visitor struct{ seen map[string]bool }

// visit looks at a file, or at all that is in a folder. What cannot be read is no input.
func (v visitor) visit(path string, inTestdata bool) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() || v.seen[resolved(path)] {
		return
	}
	v.seen[resolved(path)] = true
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		name := entry.Name()
		isLink := entry.Type()&fs.ModeSymlink != 0
		switch {
		case slices.Contains(unread, name):
		case entry.IsDir() || isLink && (inTestdata || name == "testdata"):
			v.visit(below(path, name), inTestdata || name == "testdata")
		case isLink: // it may lead to a tree of any size
			_, _ = os.Stat(below(path, name))
		}
	}
}
