package build

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause/site"
	"github.com/seedsweep/seedsweep/internal/overlay"
)

// A Bundle is test binaries and their data, in a zip archive at the end of a copy of explore.
type Bundle struct {
	archive *zip.ReadCloser
	// dir is where it is unpacked.
	dir string
	manifest
}

type manifest struct {
	// Packages have their directories relative to the archive.
	Packages []Package
	Binaries []bundledBinary
	// Content is a hash of the data files.
	Content string
}

type bundledBinary struct {
	Package, File string
	Race, Edges   bool
	Build         corpus.Build
	// Programs holds them by what was given to sim.Command.
	Programs map[string]bundledProgram
}

type bundledProgram struct {
	File    string
	Package Package
	Build   corpus.Build
}

const manifestName = "seedsweep-bundle.json"

// Bundled returns the bundle that this program is, or nil.
var Bundled = sync.OnceValue(func() *Bundle {
	executable, _ := os.Executable()
	archive, err := zip.OpenReader(executable)
	if err != nil {
		return nil
	}
	b := &Bundle{archive: archive}
	data, err := fs.ReadFile(archive, manifestName)
	if err != nil || json.Unmarshal(data, &b.manifest) != nil {
		archive.Close()
		return nil
	}
	b.dir = fmt.Sprintf("bundle-%.8x", sha256.Sum256(data))
	return b
})

// WriteBundle writes this program with the binaries, the programs that they have built, and all but the Go source of their packages' folders.
func WriteBundle(w io.Writer, binaries []*Binary) error {
	if slices.ContainsFunc(binaries, func(b *Binary) bool { return b.toolchain.target.cross() }) {
		return errors.New("explore build copies this very program, so it needs a Linux machine of the architecture that will run it")
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	size, err := copyFile(w, executable)
	if err != nil {
		return err
	}
	archive, content := zip.NewWriter(w), sha256.New()
	archive.SetOffset(size)
	add := func(name, from string) error {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		header.SetMode(0o755)
		entry, err := archive.CreateHeader(header)
		if err == nil {
			fmt.Fprintf(content, "%q", name)
			_, err = copyFile(io.MultiWriter(entry, content), from)
		}
		return err
	}
	var m manifest
	added := map[string]bool{} // tests of several packages may run one program
	addPrograms := func(b *Binary) map[string]bundledProgram {
		bundled := map[string]bundledProgram{}
		for pkg, program := range b.commands() {
			file := "programs/" + program.Build.Binary
			p := Package{Path: program.Package.Path, Modules: program.Package.Modules, Goals: program.Package.Goals, Cgo: program.Package.Cgo}
			bundled[pkg] = bundledProgram{File: file, Package: p, Build: program.Build}
			if !added[file] {
				added[file] = true
				err = errors.Join(err, add(file, program.Path()))
			}
		}
		return bundled
	}
	for i, b := range binaries {
		p, root := *b.Package, "src/"+strconv.Itoa(i)
		below, relErr := filepath.Rel(p.ModuleDir, p.Dir)
		p.ModuleDir = root
		p.Dir = path.Join(root, below)
		p.Local = false
		m.Packages = append(m.Packages, p)
		err = errors.Join(err, relErr, eachDataFile(b.Package.Dir, func(name string) error { return add(path.Join(p.Dir, name), filepath.Join(b.Package.Dir, name)) }))
		for _, variant := range []*Binary{b, b.variants[variantKey{Instruments: overlay.Instruments{Race: b.Race(), Edges: true}}]} {
			if variant != nil {
				file := "bin/" + strconv.Itoa(len(m.Binaries))
				m.Binaries = append(m.Binaries, bundledBinary{
					Package: p.Path, File: file, Race: b.toolchain.options.Race, Edges: variant != b, Build: variant.Build, Programs: addPrograms(variant),
				})
				err = errors.Join(err, add(file, variant.Path()))
			}
		}
	}
	if err != nil {
		return err
	}
	if err := writeSites(archive, content, binaries); err != nil {
		return err
	}
	m.Content = fmt.Sprintf("%x", content.Sum(nil))
	entry, err := archive.Create(manifestName)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(entry).Encode(m), archive.Close())
}

// eachDataFile visits all of testdata, and the files beside it that are neither Go nor hidden nor programs.
func eachDataFile(dir string, visit func(name string) error) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		inTestdata := strings.HasPrefix(name+"/", "testdata/")
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && !inTestdata:
			return fs.SkipDir
		}
		info, err := os.Stat(filepath.Join(dir, name))
		if err == nil && info.Mode().IsRegular() && (inTestdata || path.Ext(name) != ".go" && name[0] != '.' && info.Mode()&0o100 == 0) {
			return visit(name)
		}
		return nil
	})
}

func copyFile(to io.Writer, from string) (int64, error) {
	file, err := os.Open(from)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return io.Copy(to, file)
}

// toolchain unpacks the bundle, unless that has been done.
func (b *Bundle) toolchain(o Options, log *zap.Logger) (*Toolchain, error) {
	if !filepath.IsAbs(b.dir) {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("no place to unpack the tests: %w", err)
		}
		dir := filepath.Join(cache, "seedsweep", b.dir)
		if _, err := os.Stat(dir); err != nil {
			if err := overlay.MakeCacheDir(dir, b.unpack); err != nil {
				return nil, fmt.Errorf("unpacking the tests (XDG_CACHE_HOME says where): %w", err)
			}
		}
		b.dir = dir
	}
	return &Toolchain{bundle: b, options: o, log: log}, nil
}

func (b *Bundle) unpack(dir string) error {
	err := os.CopyFS(dir, withoutSites{b.archive})
	for _, p := range b.Packages {
		err = errors.Join(err, os.MkdirAll(filepath.Join(dir, p.Dir), 0o755))
	}
	return err
}

// list takes import paths, and folders as they were below the module.
func (b *Bundle) list(patterns []string) (packages []*Package, _ error) {
	var all []string
	for _, p := range b.Packages {
		all = append(all, p.Path)
		folder := path.Clean("./" + strings.TrimPrefix(p.Dir, p.ModuleDir))
		if slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, p.Path) || matches(pattern, folder) }) {
			p.ModuleDir = filepath.Join(b.dir, p.ModuleDir)
			p.Dir = filepath.Join(b.dir, p.Dir)
			packages = append(packages, &p)
		}
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("this program was not built with %s; it has %s", strings.Join(patterns, " "), strings.Join(all, " "))
	}
	return packages, nil
}

func matches(pattern, name string) bool {
	pattern = path.Clean(pattern)
	root, below := strings.CutSuffix(pattern, "/...")
	return pattern == "..." || name == root || below && strings.HasPrefix(name, root+"/")
}

func (b *Bundle) open(t *Toolchain, p *Package, want overlay.Instruments) (*Binary, error) {
	for _, have := range b.Binaries {
		if have.Package == p.Path && want == (overlay.Instruments{Race: have.Race, Edges: have.Edges}) {
			file, err := os.Open(filepath.Join(b.dir, have.File))
			return &Binary{Package: p, Build: have.Build, file: file, toolchain: t, sites: site.NewIndex(b.table), variants: map[variantKey]*Binary{}, bundled: have.Programs}, err
		}
	}
	return nil, errors.New("this program was built for other flags: it has --race if and only if explore build had, --guided if that had, and no --coverprofile")
}

func (b *Bundle) countsEdges(p *Package) bool {
	return slices.ContainsFunc(b.Binaries, func(have bundledBinary) bool { return have.Package == p.Path && have.Edges })
}

// openProgram returns a program that was bundled with a test binary.
func (b *Bundle) openProgram(test *Binary, pkg string) (*Binary, error) {
	have, ok := test.bundled[pkg]
	if !ok {
		return nil, errors.New("explore build did not bundle it, since the first seeds did not name it; " +
			"give explore build this sweep's --env and --test-flag, and call sim.Command on every seed")
	}
	file, err := os.Open(filepath.Join(b.dir, have.File))
	if err != nil {
		return nil, err
	}
	return &Binary{Package: &have.Package, Build: have.Build, file: file, toolchain: test.toolchain}, nil
}
