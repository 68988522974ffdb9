package overlay

import (
	"fmt"
	"go/ast"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// The compiler turns a call of a function of sync/atomic into an instruction, going by its name. Outside
// the standard library the build switches that off, so the call reaches a function that is written here:
// a scheduling point, and then a plain operation, which is atomic on one thread. Only the race detector
// needs the stock function, which gets a new name.

const (
	atomicOperations = `(?:Swap|CompareAndSwap|Add|And|Or|Load|Store)`
	atomicTypes      = `(?:Int32|Int64|Uint32|Uint64|Uintptr|Pointer)`
	atomicNames      = "(" + atomicOperations + atomicTypes + ")"
)

func atomicPatches() []patch {
	// These packages are one scheduling point for each operation, however many atomics it takes.
	inside := rewrite("*", `atomic\.`+atomicNames+`\(`, "atomic.${1}Plain(")
	assembly := `·` + atomicNames + `\(SB\)`
	return []patch{
		{"sync/atomic", []hook{
			adds("links.go atomic.go"),
			first("Bool.* Int32.* Int64.* Uint32.* Uint64.* Uintptr.* Pointer.* Value.*", "simPoint()"),
			wrapAtomics,
			rewrite("doc*", `(?m)\b`+atomicNames+`(\(|$)`, "${1}Stock$2"), // a line may be a linkname directive
			rewrite("type.go", `\b`+atomicNames+`\(`, "${1}Plain("),
			rewrite("value.go", `\b`+atomicNames+`\(`, "${1}Plain("),
			rewriteFile("asm.s", `TEXT `+assembly, "TEXT ·${1}Stock(SB)"),
		}},
		{"runtime", []hook{
			rewrite("*", `(?m)sync/atomic\.`+atomicNames+`$`, "${0}Stock"),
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

// plainBodies has each operation, with $0 for its first parameter.
var plainBodies = map[string]string{
	"Load":           "return *$0",
	"Store":          "*$0 = $1",
	"Add":            "*$0 += $1; return *$0",
	"Swap":           "was := *$0; *$0 = $1; return was",
	"And":            "was := *$0; *$0 &= $1; return was",
	"Or":             "was := *$0; *$0 |= $1; return was",
	"CompareAndSwap": "if *$0 != $1 { return false }; *$0 = $2; return true",
}

// wrapAtomics writes each function and its plain form, with the signature that the toolchain declares.
func wrapAtomics(e *editor, pkg string) error {
	isAtomic := regexp.MustCompile("^(" + atomicOperations + ")" + atomicTypes + "$")
	text := []byte("package atomic\n\nimport (\n\t\"internal/race\"\n\t\"unsafe\"\n)\n")
	err := e.declarations(pkg, "func ", func(f *sourceFile, decl ast.Decl) {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || !isAtomic.MatchString(fn.Name.Name) {
			return
		}
		var parameters []string
		for _, field := range fn.Type.Params.List {
			for _, name := range field.Names {
				parameters = append(parameters, name.Name)
			}
		}
		name, signature := fn.Name.Name, f.text[f.offset(fn.Name.End()):f.offset(fn.End())]
		call := func(suffix string) string {
			if fn.Type.Results == nil {
				return name + suffix + "(" + strings.Join(parameters, ", ") + ")"
			}
			return "return " + name + suffix + "(" + strings.Join(parameters, ", ") + ")"
		}
		plain := plainBodies[isAtomic.FindStringSubmatch(name)[1]]
		for i, parameter := range parameters {
			plain = strings.ReplaceAll(plain, "$"+strconv.Itoa(i), parameter)
		}
		text = fmt.Appendf(text, "\nfunc %s%s { simPoint(); %s }\n", name, signature, call("Plain"))
		text = fmt.Appendf(text, "func %sPlain%s { if race.Enabled { %s } else { %s } }\n", name, signature, call("Stock"), plain)
	})
	e.added[path.Join(pkg, addedPrefix+"functions.go")] = text
	return err
}
