package gotest

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A command is a running go test. Only it knows such flags as -overlay and -modfile, which
// leave no trace in the binary.
type command struct {
	dir string
	// flags are each "-name" or "-name=value".
	flags []string
}

// findCommand returns the go test command that started this process, if one did.
func findCommand() (command, bool) {
	parent := os.Getppid()
	for pid := parent; pid > 1; pid = parentOf(pid) {
		flags, ok := testFlags(procList(pid, "cmdline"))
		if !ok {
			continue
		}
		// One that is further up has only started some other test, unless it was told to use a wrapper.
		wrapped := slices.ContainsFunc(slices.Concat(flags, strings.Fields(valueIn(startEnviron, "GOFLAGS"))), isExec)
		return command{dir: dirOf(pid), flags: flags}, pid == parent || wrapped
	}
	return command{}, false
}

func isExec(flag string) bool { return strings.HasPrefix(strings.TrimLeft(flag, `-"'`), "exec=") }

// valueFlags are those of go test whose value may be the next argument.
var valueFlags = strings.Fields(`C asmflags bench benchtime blockprofile blockprofilerate buildmode compiler count covermode
	coverpkg coverprofile cpu cpuprofile exec fuzz fuzzminimizetime fuzztime gccgoflags gcflags installsuffix ldflags list
	memprofile memprofilerate mod modfile mutexprofile mutexprofilefraction o outputdir overlay p parallel pgo pkgdir run
	shuffle skip tags timeout toolexec trace vet`)

// testFlags returns the flags of a command line, if it is go test's.
func testFlags(args []string) (flags []string, ok bool) {
	if len(args) == 0 || filepath.Base(args[0]) != "go" {
		return nil, false
	}
	for i := 1; i < len(args); i++ {
		name := strings.TrimLeft(args[i], "-")
		switch {
		case name == args[i] && !ok: // the subcommand
			if name != "test" {
				return nil, false
			}
			ok = true
		case name == args[i]: // a package
		case name == "args" || name == "":
			return flags, ok
		case slices.Contains(valueFlags, name) && i+1 < len(args):
			i++
			flags = append(flags, "-"+name+"="+args[i])
		default:
			flags = append(flags, "-"+name)
		}
	}
	return flags, ok
}

func procPath(pid int, name string) string { return filepath.Join("/proc", strconv.Itoa(pid), name) }

// procList reads a list that the kernel keeps of a process. It is empty if that is not allowed.
func procList(pid int, name string) []string {
	text, _ := os.ReadFile(procPath(pid, name))
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
}

// parentOf returns 0 if the parent is not known.
func parentOf(pid int) int {
	status, _ := os.ReadFile(procPath(pid, "status"))
	_, rest, _ := strings.Cut(string(status), "\nPPid:")
	number, _, _ := strings.Cut(rest, "\n")
	parent, _ := strconv.Atoi(strings.TrimSpace(number))
	return parent
}

// dirOf returns a process's working directory, by the name that os.Getwd gives it there.
func dirOf(pid int) string {
	dir, err := os.Readlink(procPath(pid, "cwd"))
	if err != nil {
		return packageDir
	}
	named := valueIn(procList(pid, "environ"), "PWD")
	resolved, _ := filepath.EvalSymlinks(named)
	if resolved == dir {
		return named
	}
	return dir
}

func valueIn(environ []string, name string) string {
	value, _ := lookUp(environ, name)
	return value
}

func lookUp(environ []string, name string) (value string, ok bool) {
	for _, pair := range environ {
		value, ok = strings.CutPrefix(pair, name+"=")
		if ok {
			return value, true
		}
	}
	return "", false
}
