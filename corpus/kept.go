package corpus

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"
)

// KeptDir returns where a package's kept reproducers are.
func KeptDir(packageDir string) string { return filepath.Join(packageDir, "testdata", "seedsweep") }

// ReadKept returns a package's kept reproducers in order of path, and an error for each that it cannot read.
// What a reproducer says decides which test it is of, so its file may have any name that ends in ".repro".
func ReadKept(packageDir string) (kept []Saved, damaged []error) {
	// The callback returns no error, so neither does the walk.
	_ = filepath.WalkDir(KeptDir(packageDir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(path), reproducerSuffix) {
			var r *Reproducer
			r, err = ReadReproducer(path)
			if err == nil {
				kept = append(kept, Saved{path, r})
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			damaged = append(damaged, err)
		}
		return nil
	})
	return kept, damaged
}

// Keep copies the failure's reproducers into its package, comments and all, and returns their paths. If
// link is not empty, each gets a known line. One that is there already, and differs, is an error.
func (s Store) Keep(r Record, packageDir, link string) (paths []string, _ error) {
	for n := -1; n < MaxVariants; n++ {
		from := s.ReproducerPath(r)
		if n >= 0 {
			from = s.VariantPath(r, n)
		}
		data, err := readFile(from, MaxReproducerSize)
		if n >= 0 && errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return paths, err
		}
		to := filepath.Join(KeptDir(packageDir), FileName(r.Test), filepath.Base(from))
		old, err := os.ReadFile(to)
		text := withoutKnownLine(string(data))
		if err == nil && withoutKnownLine(string(old)) != text {
			return paths, inFile(to, errors.New("another reproducer is kept there; remove it first to replace it"))
		} else if link != "" {
			header, rest, _ := strings.Cut(text, "\n")
			data = []byte(header + "\nknown   " + quoteLink(link) + "\n" + rest)
		} else if err == nil {
			data = old
		}
		if _, err := ParseReproducer(string(data)); err != nil {
			return paths, inFile(from, err)
		}
		if err := WriteFile(to, data); err != nil {
			return paths, err
		}
		paths = append(paths, to)
	}
	return paths, nil
}

func withoutKnownLine(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) == 0 || fields[0] != "known" {
			b.WriteString(line)
		}
	}
	return b.String()
}

// quoteLink leaves a link bare if it can.
func quoteLink(link string) string {
	if match := knownLine.FindStringSubmatch("known " + link); match != nil && match[1] == link && utf8.ValidString(link) && !strings.ContainsFunc(link, isBlank) {
		return link
	}
	return strconv.Quote(link)
}
