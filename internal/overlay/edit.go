package overlay

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// An editor collects edits to a toolchain's source. Every edit stays on its line, so stack traces and
// debuggers still agree with the original.
type editor struct {
	goroot   string
	packages map[string][]*sourceFile
	// added holds whole new files, by their path under src.
	added map[string][]byte
}

type sourceFile struct {
	// name is the path under src.
	name   string
	text   []byte
	syntax *ast.File
	edits  []edit
}

// An edit replaces the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

// A hook makes some edits to one package, or says what it could not find.
type hook func(e *editor, pkg string) error

// files returns the package's files that a Linux build for amd64 or arm64 may use.
func (e *editor) files(pkg string) ([]*sourceFile, error) {
	if files, ok := e.packages[pkg]; ok {
		return files, nil
	}
	dir := filepath.Join(e.goroot, "src", pkg)
	names, err := filepath.Glob(filepath.Join(globEscaper.Replace(dir), "*.go"))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if base := filepath.Base(name); !strings.HasSuffix(base, "_test.go") && buildsOnLinux(dir, base) {
			text, err := os.ReadFile(name)
			if err != nil {
				return nil, err
			}
			e.packages[pkg] = append(e.packages[pkg], &sourceFile{name: path.Join(pkg, base), text: text})
		}
	}
	return e.packages[pkg], nil
}

var globEscaper = strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, `\`, `\\`)

func buildsOnLinux(dir, name string) bool {
	return slices.ContainsFunc(architectures, func(arch string) bool {
		context := build.Default
		context.GOOS, context.GOARCH = "linux", arch
		match, err := context.MatchFile(dir, name)
		return match && err == nil
	})
}

var architectures = []string{"amd64", "arm64"}

// declarations calls visit with the declarations of every file that mentions a word.
func (e *editor) declarations(pkg, word string, visit func(*sourceFile, ast.Decl)) error {
	files, err := e.files(pkg)
	if err != nil {
		return err
	}
	for _, f := range files {
		if !bytes.Contains(f.text, []byte(word)) {
			continue
		}
		if f.syntax == nil {
			f.syntax, err = parser.ParseFile(token.NewFileSet(), f.name, f.text, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
		}
		for _, decl := range f.syntax.Decls {
			visit(f, decl)
		}
	}
	return nil
}

func (f *sourceFile) offset(p token.Pos) int { return int(p - f.syntax.FileStart) }

func (f *sourceFile) insert(at int, text string) { f.edits = append(f.edits, edit{at, at, text}) }

// replace replaces each old between two offsets, and tells whether there was one.
func (f *sourceFile) replace(start, end int, old, new string) (found bool) {
	for {
		i := bytes.Index(f.text[start:end], []byte(old))
		if i < 0 {
			return found
		}
		start += i + len(old)
		f.edits, found = append(f.edits, edit{start - len(old), start, new}), true
	}
}

// edited returns the file's text with its edits made.
func (f *sourceFile) edited() []byte {
	slices.SortStableFunc(f.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out []byte
	at := 0
	for _, e := range f.edits {
		out = append(append(out, f.text[at:e.start]...), e.text...)
		at = e.end
	}
	return append(out, f.text[at:]...)
}

// functionName returns "Name" or "Receiver.Name".
func functionName(fn *ast.FuncDecl) string {
	if fn.Recv == nil {
		return fn.Name.Name
	}
	var receiver string
	ast.Inspect(fn.Recv.List[0].Type, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && receiver == "" {
			receiver = id.Name
		}
		return true
	})
	return receiver + "." + fn.Name.Name
}

// inFunctions makes a hook that edits each of some functions, named with spaces between. "Type.*"
// names a type's exported methods.
func inFunctions(names, wanted string, change func(*sourceFile, *ast.FuncDecl) bool) hook {
	return func(e *editor, pkg string) error {
		for name := range strings.FieldsSeq(names) {
			word := " " + name[strings.IndexByte(name, '.')+1:]
			if receiver, all := strings.CutSuffix(name, ".*"); all {
				word = receiver
			}
			found := false
			err := e.declarations(pkg, word, func(f *sourceFile, decl ast.Decl) {
				if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
					if match, _ := path.Match(name, functionName(fn)); match && (word[0] == ' ' || fn.Name.IsExported()) {
						found = change(f, fn) || found
					}
				}
			})
			if err == nil && !found {
				err = fmt.Errorf("%s has no function %s%s", pkg, name, wanted)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// first puts code at the top of functions.
func first(names, code string) hook {
	return inFunctions(names, "", func(f *sourceFile, fn *ast.FuncDecl) bool {
		f.insert(f.offset(fn.Body.Lbrace)+1, code+";")
		return true
	})
}

// last puts code at the bottom of functions.
func last(names, code string) hook {
	return inFunctions(names, "", func(f *sourceFile, fn *ast.FuncDecl) bool {
		f.insert(f.offset(fn.Body.Rbrace), ";"+code)
		return true
	})
}

// within replaces text in the bodies of functions. In new, $0 stands for old.
func within(names, old, new string) hook {
	return inFunctions(names, fmt.Sprintf(" that has %q", old), func(f *sourceFile, fn *ast.FuncDecl) bool {
		return f.replace(f.offset(fn.Body.Lbrace)+1, f.offset(fn.Body.Rbrace), old, strings.ReplaceAll(new, "$0", old))
	})
}

// wrapped adds "Stock" to the names of functions, so that an added file can wrap them.
func wrapped(names string) hook {
	return inFunctions(names, "", func(f *sourceFile, fn *ast.FuncDecl) bool {
		f.insert(f.offset(fn.Name.End()), "Stock")
		return true
	})
}

// everywhere replaces text in the files of a package whose names match a pattern.
func everywhere(pattern, old, new string) hook {
	return func(e *editor, pkg string) error {
		files, err := e.files(pkg)
		found := false
		for _, f := range files {
			if match, _ := path.Match(pattern, path.Base(f.name)); match {
				found = f.replace(0, len(f.text), old, strings.ReplaceAll(new, "$0", old)) || found
			}
		}
		if err == nil && !found {
			err = fmt.Errorf("%s/%s does not have %q", pkg, pattern, old)
		}
		return err
	}
}

// rewrite is everywhere for a regular expression. In the template, $1 is the first group.
func rewrite(names, pattern, template string) hook {
	return func(e *editor, pkg string) error {
		files, err := e.files(pkg)
		expression, found := regexp.MustCompile(pattern), false
		for _, f := range files {
			if match, _ := path.Match(names, path.Base(f.name)); !match {
				continue
			}
			for _, match := range expression.FindAllSubmatchIndex(f.text, -1) {
				f.edits, found = append(f.edits, edit{match[0], match[1], string(expression.Expand(nil, []byte(template), f.text, match))}), true
			}
		}
		if err == nil && !found {
			err = fmt.Errorf("nothing in %s/%s matches %s", pkg, names, pattern)
		}
		return err
	}
}

// rewriteFile is rewrite for one file that other hooks do not see: assembly, or part of the race detector.
func rewriteFile(name, pattern, template string) hook {
	return func(e *editor, pkg string) (err error) {
		name, expression := path.Join(pkg, name), regexp.MustCompile(pattern)
		text, ok := e.added[name]
		if !ok {
			text, err = os.ReadFile(filepath.Join(e.goroot, "src", name))
		}
		if err == nil && !expression.Match(text) {
			err = fmt.Errorf("nothing in %s matches %s", name, pattern)
		}
		e.added[name] = expression.ReplaceAll(text, []byte(template))
		return err
	}
}

// field adds a last field to a struct type, where it moves no other.
func field(typeName, declaration string) hook {
	return func(e *editor, pkg string) error {
		found := false
		err := e.declarations(pkg, "type "+typeName+" struct", func(f *sourceFile, decl ast.Decl) {
			ast.Inspect(decl, func(n ast.Node) bool {
				spec, ok := n.(*ast.TypeSpec)
				if ok && spec.Name.Name == typeName {
					if s, ok := spec.Type.(*ast.StructType); ok {
						f.insert(f.offset(s.Fields.Closing), declaration)
						found = true
					}
				}
				return n == decl
			})
		})
		if err == nil && !found {
			err = fmt.Errorf("%s has no struct %s", pkg, typeName)
		}
		return err
	}
}

// adds adds files from the hooks directory, each named without its ".txt".
func adds(names string) hook {
	return func(e *editor, pkg string) error {
		for name := range strings.FieldsSeq(names) {
			text, err := hookFiles.ReadFile("hooks/" + name + ".txt")
			if err != nil {
				return err
			}
			e.added[path.Join(pkg, addedPrefix+name)] = bytes.Replace(text, []byte("PACKAGE"), []byte(path.Base(pkg)), 1)
		}
		return nil
	}
}

// addedPrefix starts the name of each added file. It sorts last, so initialisers keep their order.
const addedPrefix = "zz_seedsweep_"

// either uses the first hook that fits, for code that differs between versions of Go.
func either(hooks ...hook) hook {
	return func(e *editor, pkg string) (err error) {
		for _, h := range hooks {
			err = h(e, pkg)
			if err == nil {
				break
			}
		}
		return err
	}
}

// in applies a hook to another package.
func in(pkg string, h hook) hook {
	return func(e *editor, _ string) error { return h(e, pkg) }
}
