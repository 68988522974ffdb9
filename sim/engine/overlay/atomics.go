package overlay

import (
	"fmt"
	"go/ast"
	"path"
	"regexp"
	"strings"
)

// The compiler turns a call of a function of sync/atomic into an instruction, going by its name. Outside
// the standard library the build switches that off, so the call reaches a function that is written here:
// a scheduling point, and then the stock one under a new name.

const atomicNames = `((?:Swap|CompareAndSwap|Add|And|Or|Load|Store)(?:Int32|Int64|Uint32|Uint64|Uintptr|Pointer))`

func atomicPatches() []patch {
	// These packages are one scheduling point for each operation, however many atomics it takes.
	inside := rewrite(`atomic\.`+atomicNames+`\(`, "atomic.${1}Stock(")
	assembly := `·` + atomicNames + `\(SB\)`
	return []patch{
		{"sync/atomic", []hook{
			adds("links.go atomic.go"),
			first("Bool.* Int32.* Int64.* Uint32.* Uint64.* Uintptr.* Pointer.* Value.*", "simPoint()"),
			wrapAtomics,
			rewrite(`(?m)\b`+atomicNames+`(\(|$)`, "${1}Stock$2"), // a line may be a linkname directive
			rewriteFile("asm.s", `TEXT `+assembly, "TEXT ·${1}Stock(SB)"),
		}},
		{"runtime", []hook{
			rewrite(`(?m)sync/atomic\.`+atomicNames+`$`, "${0}Stock"),
			rewriteFile("race.go", `(?m)sync/atomic\.`+atomicNames+`$`, "${0}Stock"),
			rewriteFile("race_amd64.s", `sync∕atomic`+assembly, "sync∕atomic·${1}Stock(SB)"),
			rewriteFile("race_arm64.s", `sync∕atomic`+assembly, "sync∕atomic·${1}Stock(SB)"),
		}},
		// The one intrinsic with no body that can be inlined into other packages.
		{"crypto/internal/constanttime", []hook{first("boolToUint8", "if b { return 1 } else if true { return 0 }")}},
		{"sync", []hook{inside}},
		{"internal/sync", []hook{inside}},
		{"internal/poll", []hook{inside}},
	}
}

// wrapAtomics gives each function a body, with the signature that the toolchain declares.
func wrapAtomics(e *editor, pkg string) error {
	isAtomic := regexp.MustCompile("^" + atomicNames + "$")
	text := []byte("package atomic\n\nimport \"unsafe\"\n")
	err := e.declarations(pkg, "func ", func(f *sourceFile, decl ast.Decl) {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || !isAtomic.MatchString(fn.Name.Name) {
			return
		}
		var arguments []string
		for _, field := range fn.Type.Params.List {
			for _, name := range field.Names {
				arguments = append(arguments, name.Name)
			}
		}
		call := fn.Name.Name + "Stock(" + strings.Join(arguments, ", ") + ")"
		if fn.Type.Results != nil {
			call = "return " + call
		}
		text = fmt.Appendf(text, "\n%s {\n\tsimPoint()\n\t%s\n}\n", f.text[f.offset(fn.Pos()):f.offset(fn.End())], call)
	})
	e.added[path.Join(pkg, addedPrefix+"functions.go")] = text
	return err
}
