package overlay

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/version"
	"slices"
	"strings"
)

// releases are the Go releases that the hooks have been checked against. They may happen to fit another,
// and still miss a new source of nondeterminism in it.
var releases = []string{"go1.26", "go1.27"}

// checkRelease takes a version as "go env GOVERSION" prints it, where experiments may follow a space.
func checkRelease(goVersion string) error {
	name, _, _ := strings.Cut(goVersion, " ")
	if !slices.Contains(releases, version.Lang(name)) {
		return fmt.Errorf("seedsweep does not support %s; use a release of %s, which GOTOOLCHAIN can select", goVersion, strings.Join(releases, " or "))
	}
	return nil
}

// A goroutine that parks gives the runtime a wait reason. The hook simParking lists those for which it
// waits for another goroutine or for time, and so gives up its turn. turnKeepingWaits lists the rest.
var turnKeepingWaits = strings.Fields(`
	waitReasonZero waitReasonPanicWait waitReasonPreempted waitReasonDebugCall waitReasonDumpingHeap
	waitReasonCoroutine waitReasonSemacquire waitReasonStoppingTheWorld waitReasonUpdateGOMAXPROCSIdle

	waitReasonGarbageCollection waitReasonGarbageCollectionScan waitReasonGCAssistMarking waitReasonGCAssistWait
	waitReasonGCSweepWait waitReasonGCScavengeWait waitReasonForceGCIdle waitReasonWaitForGCCycle
	waitReasonGCWorkerIdle waitReasonGCWorkerActive waitReasonGCMarkTermination waitReasonGCWeakToStrongWait
	waitReasonFlushProcCaches waitReasonFinalizerWait waitReasonCleanupWait

	waitReasonTraceReaderBlocked waitReasonTraceGoroutineStatus waitReasonTraceProcStatus waitReasonPageTraceFlush
`)

const waitReason = "waitReason"

// checkWaitReasons is a hook that edits nothing. It fails if the runtime has a wait reason that is on neither list.
func checkWaitReasons(e *editor, pkg string) error {
	turnEnding, err := turnEndingWaits()
	if err != nil {
		return err
	}
	var declared []string
	err = e.declarations(pkg, waitReason, func(_ *sourceFile, decl ast.Decl) {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.CONST {
			declared = append(declared, waitReasonsIn(group)...)
		}
	})
	if err != nil {
		return err
	}
	if len(declared) == 0 {
		return fmt.Errorf("package %s declares no wait reasons", pkg)
	}
	unknown := slices.DeleteFunc(declared, func(name string) bool {
		return slices.Contains(turnEnding, name) || slices.Contains(turnKeepingWaits, name)
	})
	if len(unknown) > 0 {
		return fmt.Errorf("unknown wait reason in package %s: %s; list it in simParking if it ends a goroutine's turn, or else in turnKeepingWaits",
			pkg, strings.Join(unknown, ", "))
	}
	return nil
}

// turnEndingWaits returns the wait reasons that simParking lists.
func turnEndingWaits() ([]string, error) {
	const name = "hooks/runtime_schedule.go.txt"
	text, err := hookFiles.ReadFile(name)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && functionName(fn) == "simParking" {
			return waitReasonsIn(fn), nil
		}
	}
	return nil, fmt.Errorf("%s has no simParking", name)
}

func waitReasonsIn(node ast.Node) (names []string) {
	for n := range ast.Preorder(node) {
		if id, ok := n.(*ast.Ident); ok && strings.HasPrefix(id.Name, waitReason) && id.Name != waitReason {
			names = append(names, id.Name)
		}
	}
	return names
}
