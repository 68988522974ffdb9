// Command healthy sweeps the own tests of popular modules, which should raise no alarm, and counts those that do.
// It fails if an alarm has not been explained.
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed modules.txt
var modules string

//go:embed explained.txt
var explained string

const unexplained = "unexplained"

var (
	explore = flag.String("explore", "explore", "the `command` that sweeps")
	seeds   = flag.String("seeds", "0..3", "the `seeds` of each test")
	only    = flag.String("only", "", "sweep only the modules that match this `regexp`")
)

// A test is one in the report of explore --json.
type test struct {
	Package, Test, Status string
	Refused, Errors       []string
	Failures              []struct{ Message, Recipe string }
}

func main() {
	flag.Parse()
	log.SetFlags(0)
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	counts := map[string]int{}
	for line := range strings.Lines(modules) {
		fields := strings.Fields(line)
		if strings.HasPrefix(line, "#") || !wanted.MatchString(fields[0]) {
			continue
		}
		tests, err := sweep(fields[0], fields[1:])
		if err != nil {
			log.Fatalf("%s: %v", fields[0], err)
		}
		fmt.Printf("%s: %d tests\n", fields[0], len(tests))
		for _, t := range tests {
			kind := t.kind()
			counts[kind]++
			if kind != t.Status {
				t.print(kind)
			}
		}
	}
	fmt.Println(counts)
	if counts[unexplained] > 0 {
		log.Fatal("explain each new alarm in docs/results.md and list it in explained.txt, or fix its cause")
	}
}

// kind is the status of a test that raised no alarm, and otherwise the kind of its alarm.
func (t test) kind() string {
	if t.Status == "passed" || t.Status == "skipped" {
		return t.Status
	}
	for line := range strings.Lines(explained) {
		if kind, ok := strings.CutPrefix(line, path.Base(t.Package)+" "+t.Test+" "); ok {
			return strings.TrimSpace(kind)
		}
	}
	return unexplained
}

func (t test) print(kind string) {
	reasons := append(t.Refused, t.Errors...)
	for _, f := range t.Failures {
		reasons = append(reasons, "seed "+f.Recipe+": "+f.Message)
	}
	fmt.Printf("  %s %s %s: %.300q\n", kind, path.Base(t.Package), t.Test, strings.Join(reasons, "; "))
}

// sweep runs a module's tests from a new module that requires it.
func sweep(module string, packages []string) ([]test, error) {
	dir, err := os.MkdirTemp("", "healthy")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	name, version, _ := strings.Cut(module, "@")
	if len(packages) == 0 {
		packages = []string{"./..."}
	}
	get := []string{"go", "get", "-t"}
	run := []string{*explore, "--seeds", *seeds, "--no-shrink", "--test-flag=-test.short", "--json", filepath.Join(dir, "report.json")}
	for _, pkg := range packages {
		if strings.HasPrefix(pkg, "-") {
			run = append(run, pkg)
			continue
		}
		get, run = append(get, path.Join(name, pkg)+"@"+version), append(run, path.Join(name, pkg))
	}
	var output bytes.Buffer
	for _, command := range [][]string{{"go", "mod", "init", "healthy"}, get, run} {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Stderr = dir, &output
		if err = cmd.Run(); err != nil {
			break
		}
	}
	// A sweep that raises an alarm fails, but still writes its report.
	text, missing := os.ReadFile(filepath.Join(dir, "report.json"))
	if missing != nil {
		return nil, fmt.Errorf("%w\n%s", err, &output)
	}
	var report struct {
		Errors []string
		Tests  []test
	}
	if err := json.Unmarshal(text, &report); err != nil {
		return nil, err
	}
	if len(report.Errors) > 0 {
		return nil, errors.New(strings.Join(report.Errors, "\n"))
	}
	return report.Tests, nil
}
