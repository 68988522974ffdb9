package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	goversion "go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/explorer/internal/report"
)

// requireSeedsweep gives go.mod what the workload in dir needs, and prints what that has changed.
func requireSeedsweep(goMod, dir, from string) error {
	before, err := readGoMod()
	if err != nil {
		return err
	}
	err = addRequirements(before, dir, from)
	after, readErr := readGoMod()
	if readErr != nil {
		return errors.Join(err, readErr)
	}
	for _, change := range changedLines(before, after) {
		fmt.Println("go.mod:", report.Plain(change))
	}
	if goversion.Compare("go"+before.goVersion(), "go1.22") < 0 && after.Go != before.Go {
		fmt.Println("from go 1.22 on, each iteration of a for loop has its own variables")
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(goMod), "vendor", "modules.txt")); err == nil {
		fmt.Println("the module is vendored, so run: go mod vendor")
	}
	return err
}

// addRequirements adds the seedsweep that this explore is of: its source folder, or else its version.
func addRequirements(mod goModFile, dir, from string) error {
	if from != "" || !mod.has(ownModule) {
		edit := []string{"mod", "edit", "-require", ownModule + "@" + release()}
		if from = cmp.Or(from, sourceFolder()); from != "" {
			absolute, err := filepath.Abs(from)
			if err != nil {
				return err
			}
			edit = []string{"mod", "edit", "-require", ownModule + "@v0.0.0", "-replace", ownModule + "=" + absolute}
		}
		if _, err := goInModule(edit...); err != nil {
			return err
		}
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	// Unlike go mod tidy, this only adds.
	if _, err := goInModule("list", "-mod=mod", "-test", "-deps", absolute); err != nil {
		return err
	}
	return errors.Join(completeSums(mod), keepGODEBUG(mod))
}

// completeSums gives go.sum what the module's own packages need, now that some of their requirements may have risen.
func completeSums(before goModFile) error {
	for _, args := range [][]string{{"-test", "-deps", "work"}, {"-m", "all"}} {
		if _, err := goInModule(append([]string{"list", "-mod=mod", "-e"}, args...)...); err != nil {
			return err
		}
	}
	after, err := readGoMod()
	if err != nil {
		return err
	}
	// Files for other platforms or build tags may be all that import one.
	for _, old := range before.Require {
		if !slices.Contains(after.Require, old) && after.has(old.Path) {
			if _, err := goInModule("mod", "download", old.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepGODEBUG keeps the module's programs behaving as they did, if its go line has risen to a later release.
func keepGODEBUG(before goModFile) error {
	after, err := readGoMod()
	old := goversion.Lang("go" + before.goVersion())
	hasDefault := slices.ContainsFunc(after.GoDebug, func(s godebugSetting) bool { return s.Key == "default" })
	if err != nil || hasDefault || old == goversion.Lang("go"+after.goVersion()) {
		return err
	}
	_, err = goInModule("mod", "edit", "-godebug", "default="+old)
	return err
}

// goInModule runs the go command on the module alone, whatever workspace it is in.
func goInModule(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOWORK=off")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, exit.Stderr)
	}
	return out, err
}

// A goModFile is what go mod edit prints.
type goModFile struct {
	Module        moduleVersion
	Go, Toolchain string
	GoDebug       []godebugSetting
	Require       []struct {
		moduleVersion
		Indirect bool
	}
	Replace []struct{ Old, New moduleVersion }
}

type godebugSetting struct{ Key, Value string }

type moduleVersion struct{ Path, Version string }

func (m moduleVersion) String() string { return strings.TrimSpace(m.Path + " " + m.Version) }

func readGoMod() (mod goModFile, _ error) {
	out, err := goInModule("mod", "edit", "-json")
	if err == nil {
		err = json.Unmarshal(out, &mod)
	}
	return mod, err
}

// goVersion returns what the go command takes the go line to be.
func (f goModFile) goVersion() string { return cmp.Or(f.Go, "1.16") }

func (f goModFile) has(module string) bool {
	return f.Module.Path == module || slices.ContainsFunc(f.lines(), func(l goModLine) bool { return l.subject == "require "+module })
}

// A goModLine is a directive, split into what it is about and what it says of that.
type goModLine struct{ subject, value string }

func (f goModFile) lines() []goModLine {
	lines := []goModLine{{"go", f.Go}, {"toolchain", f.Toolchain}}
	for _, s := range f.GoDebug {
		lines = append(lines, goModLine{"godebug " + s.Key + "=" + s.Value, " "})
	}
	for _, r := range f.Require {
		line := goModLine{"require " + r.Path, r.Version}
		if r.Indirect {
			line.value += " // indirect"
		}
		lines = append(lines, line)
	}
	for _, r := range f.Replace {
		lines = append(lines, goModLine{"replace " + r.Old.String(), "=> " + r.New.String()})
	}
	return slices.DeleteFunc(lines, func(l goModLine) bool { return l.value == "" })
}

func (l goModLine) String() string { return strings.TrimSpace(l.subject + " " + l.value) }

func changedLines(before, after goModFile) (changes []string) {
	old := before.lines()
	for _, line := range after.lines() {
		i := slices.IndexFunc(old, func(l goModLine) bool { return l.subject == line.subject })
		if i < 0 {
			changes = append(changes, "added "+line.String())
			continue
		}
		if old[i] != line {
			changes = append(changes, "changed "+old[i].String()+" to "+line.value)
		}
		old = slices.Delete(old, i, i+1)
	}
	for _, line := range old { // the go command drops a toolchain line that the go line has overtaken
		changes = append(changes, "removed "+line.String())
	}
	return changes
}

// sourceFolder returns the clone that this program was built in, or the source beside it in an archive, or "".
func sourceFolder() string {
	_, file, _, _ := runtime.Caller(0)
	executable, _ := os.Executable()
	for _, dir := range []string{filepath.Join(filepath.Dir(executable), "source"), filepath.Join(file, "../../..")} {
		goMod, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
		// A folder in the module cache is of a version that go.mod can name.
		if strings.HasPrefix(string(goMod), "module "+ownModule+"\n") && filepath.IsAbs(dir) && !strings.Contains(filepath.Base(dir), "@") {
			return dir
		}
	}
	return ""
}
