package build

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause/site"
	"github.com/seedsweep/seedsweep/internal/overlay"
)

// A Binary is a package's tests, or a program that they start, compiled for the simulation.
type Binary struct {
	Package *Package
	// Build identifies it. With the same Build.Binary and settings, a recipe gives the same run.
	Build corpus.Build
	// Remarks are sentences for the user on why this build was chosen.
	Remarks []string

	file        *os.File // held so that no other sweep prunes it
	toolchain   *Toolchain
	instruments overlay.Instruments
	// source is empty in a bundle, which has only the sites.
	source source
	sites  *site.Index
	// variants holds what Instrumented and With have built.
	mu       sync.Mutex
	variants map[variantKey]*Binary
	programs programs
	// bundled holds the programs that a bundle has for it.
	bundled map[string]bundledProgram
}

// Path returns where the binary is, until Close.
func (b *Binary) Path() string { return b.file.Name() }

// Race tells whether the binary has the race detector.
func (b *Binary) Race() bool { return b.toolchain.Race() }

// TestFlags returns the flags that GOFLAGS has for the test binary itself.
func (b *Binary) TestFlags() []string {
	if slices.Contains(b.Build.Flags, shortFlag) {
		return []string{"-test.short"}
	}
	return nil
}

// Code returns what tells the user's frames from others in the binary's stacks.
func (b *Binary) Code() cause.Code {
	return cause.Code{Package: b.Package.Path, Modules: b.Package.Modules, ProgramModules: b.programs.allModules, Sites: b.sites}
}

// Close lets the cache drop the binary when it needs the room.
func (b *Binary) Close() {
	b.programs.close(b)
	b.file.Close()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, variant := range b.variants {
		variant.Close()
	}
}

// Instrumented returns a binary with the same runs that also counts edges, or blocks for a cover profile.
// It lasts as long as b.
func (b *Binary) Instrumented(ctx context.Context, edges, blocks bool) (*Binary, error) {
	instruments := overlay.Instruments{Race: b.toolchain.options.Race, Edges: edges}
	if blocks {
		instruments.Cover = cmp.Or(strings.Join(b.Package.Own, ","), b.Package.Path)
	}
	return b.variant(variantKey{Instruments: instruments}, func() (*Binary, error) { return b.toolchain.compile(ctx, b.Package, instruments) })
}

// CanCountEdges tells whether Instrumented can give counters on edges, which a bundle has only if it was asked to.
func (b *Binary) CanCountEdges() bool {
	bundle := b.toolchain.bundle
	return bundle == nil || bundle.countsEdges(b.Package)
}

// Compile builds the package's tests. If they do not compile, the error has the compiler's words.
func (t *Toolchain) Compile(ctx context.Context, p *Package) (*Binary, error) {
	return t.compile(ctx, p, overlay.Instruments{Race: t.options.Race})
}

func (t *Toolchain) compile(ctx context.Context, p *Package, instruments overlay.Instruments) (*Binary, error) {
	if p.NoTests {
		return nil, fmt.Errorf("%s has no test files", p.Path)
	}
	if t.bundle != nil {
		return t.bundle.open(t, p, instruments)
	}
	// Vet cannot read a package that exists only in an overlay.
	return t.link(ctx, p, instruments, []string{"test", "-c", "-vet=off"})
}

// link runs a go command that makes a binary of a package.
func (t *Toolchain) link(ctx context.Context, p *Package, instruments overlay.Instruments, command []string) (*Binary, error) {
	env := append(t.goEnv(), "CGO_ENABLED=0")
	flags := t.goFlags(instruments.Flags()...)
	if len(p.Cgo) > 0 || instruments.Race {
		if err := t.target.checkCompiler(p); err != nil {
			return nil, err
		}
		env = append(t.goEnv(), "CGO_ENABLED=1")
		if t.engine != nil || t.target.cross() {
			flags = withStaticLink(flags)
		}
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q", slices.Concat([]string{p.Dir, t.root, t.version, t.options.Overlay}, command, flags, env)))
	b := &Binary{Package: p, toolchain: t, instruments: instruments, source: readSource(p.files), variants: map[variantKey]*Binary{}}
	file, hash, err := t.cache.update(fmt.Sprintf("%x", key[:8]), func(output string) error {
		_, _, err := t.run(ctx, env, slices.Concat(command, []string{"-o", output}, t.overlay.Flags, flags, []string{p.Path})...)
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("%s does not compile:\n%s", p.Path, compilerWords(err.Error()))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	b.file, b.sites = file, site.NewIndex(b.table)
	b.Build = corpus.Build{Binary: hash, GoVersion: t.version, Arch: t.target.arch, Commit: commitOf(ctx, p), Flags: t.options.recorded()}
	return b, nil
}

// Locate finds the one package that pattern names in dir.
func Locate(ctx context.Context, dir, pattern string, o Options, log *zap.Logger) (*Toolchain, *Package, error) {
	t, err := Find(ctx, dir, o, log)
	if err != nil {
		return nil, nil, err
	}
	packages, err := t.List(ctx, []string{pattern})
	if err != nil {
		return nil, nil, err
	}
	if len(packages) != 1 || packages[0].NoTests {
		return nil, nil, fmt.Errorf("%s is not one package with tests", pattern)
	}
	return t, packages[0], nil
}

// One builds the tests of the one package that pattern names in dir.
func One(ctx context.Context, dir, pattern string, o Options, log *zap.Logger) (*Binary, error) {
	t, p, err := Locate(ctx, dir, pattern, o, log)
	if err != nil {
		return nil, err
	}
	return t.Compile(ctx, p)
}

// compilerWords drops the lines of go test's output that only name the package.
func compilerWords(output string) string {
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "FAIL")
	})
	return strings.Join(lines, "\n")
}

func commitOf(ctx context.Context, p *Package) string {
	if !p.Local {
		return ""
	}
	out, err := exec.CommandContext(ctx, "git", "-C", p.Dir, "rev-parse", "--verify", "-q", "HEAD").Output()
	if err != nil {
		return "" // no git, or no repository
	}
	return strings.TrimSpace(string(out))
}
