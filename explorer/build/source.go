package build

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A TestFunc is a top-level test as its source shows it.
type TestFunc struct {
	Name string
	// CallsExplorer tells whether its own body calls explorer.Test.
	CallsExplorer bool
}

// scanTests reads test files without compiling them, so that packages with nothing to sweep cost no build.
func scanTests(dir string, files []string) (tests []TestFunc, unreadable bool) {
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			unreadable = true
			continue
		}
		qualifier := importName(file, explorerPath)
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil && f.Body != nil && isTestName(f.Name.Name) {
				tests = append(tests, TestFunc{Name: f.Name.Name, CallsExplorer: callsTest(f.Body, qualifier)})
			}
		}
	}
	slices.SortFunc(tests, func(a, b TestFunc) int { return cmp.Compare(a.Name, b.Name) })
	return tests, unreadable
}

func isTestName(name string) bool {
	rest, ok := strings.CutPrefix(name, "Test")
	first, _ := utf8.DecodeRuneInString(rest)
	return ok && name != "TestMain" && !unicode.IsLower(first)
}

// importName returns the name under which the file imports a package, or "".
func importName(file *ast.File, pkg string) string {
	for _, spec := range file.Imports {
		if imported, _ := strconv.Unquote(spec.Path.Value); imported != pkg {
			continue
		}
		if spec.Name != nil {
			return spec.Name.Name
		}
		return path.Base(pkg)
	}
	return ""
}

// callee returns the two halves of a call's pkg.Function. The qualifier of a bare name is ".".
func callee(call *ast.CallExpr) (qualifier, function string) {
	switch f := call.Fun.(type) {
	case *ast.Ident:
		return ".", f.Name
	case *ast.SelectorExpr:
		if x, ok := f.X.(*ast.Ident); ok {
			return x.Name, f.Sel.Name
		}
	}
	return "", ""
}

func callsTest(body ast.Node, qualifier string) bool {
	for node := range ast.Preorder(body) {
		if call, ok := node.(*ast.CallExpr); ok {
			if q, function := callee(call); q == qualifier && function == "Test" {
				return true
			}
		}
	}
	return false
}
