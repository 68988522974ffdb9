package corpus

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/internal/model"
)

const (
	// writtenSuffix ends the file that has a checksum of each reproducer as the store wrote it. A reproducer that
	// is not listed there is the user's.
	writtenSuffix = ".written"
	// besideSuffix ends the reproducer that is saved beside one of the user's.
	besideSuffix = "-new" + reproducerSuffix
)

// A Saved is a reproducer and its file.
type Saved struct {
	Path string
	*Reproducer
}

// SaveReproducers stores a failure's reproducer and its variants, and returns what now stands for each.
//
// A file that the user has changed is never replaced: the reproducer goes beside it, and a variant is dropped.
// Nor is one that is better than the new one, unless stale says that it no longer fails.
func (s Store) SaveReproducers(r Record, reproducers []*Reproducer, stale func(*Reproducer) bool) (saved []Saved, err error) {
	list, err := readFile(s.path(r, writtenSuffix), MaxReproducerSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	w := writer{sums: slices.Collect(strings.Lines(string(list))), list: s.path(r, writtenSuffix), stale: stale}
	for n, reproducer := range reproducers[:min(len(reproducers), 1+MaxVariants)] {
		paths := []string{s.ReproducerPath(r), s.path(r, besideSuffix)}
		if n > 0 {
			paths = []string{s.VariantPath(r, n-1)}
		}
		i := slices.IndexFunc(paths, w.mayReplace)
		if i < 0 && n == 0 {
			return nil, fmt.Errorf("%s and %s have both been edited, so neither is replaced; move one away", paths[0], paths[1])
		}
		if i < 0 {
			continue
		}
		if reproducer, err = w.keepBetter(paths[i], reproducer); err != nil {
			return saved, err
		}
		saved = append(saved, Saved{paths[i], reproducer})
	}
	return saved, nil
}

// A writer replaces the reproducers of one failure.
type writer struct {
	// sums holds the lines of the file list.
	sums  []string
	list  string
	stale func(*Reproducer) bool
}

func checksum(path string, text []byte) string {
	return fmt.Sprintf("%x  %s\n", sha256.Sum256(text), filepath.Base(path))
}

func (w *writer) mayReplace(path string) bool {
	text, err := os.ReadFile(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && slices.Contains(w.sums, checksum(path, text))
}

// keepBetter returns the better of a reproducer and the one in the file, which then holds it.
func (w *writer) keepBetter(path string, r *Reproducer) (*Reproducer, error) {
	old, err := ReadReproducer(path)
	if err == nil && outdoes(old, r) && !w.stale(old) {
		return old, nil
	}
	if err == nil && old.Found.Runs > r.Found.Runs { // the larger sweep knew the rate better
		r.Found = old.Found
	}
	if err := WriteReproducer(path, r); err != nil {
		return nil, err
	}
	w.sums = slices.DeleteFunc(w.sums, func(line string) bool { return strings.HasSuffix(line, "  "+filepath.Base(path)+"\n") })
	w.sums = append(w.sums, checksum(path, []byte(r.Format())))
	return r, WriteFile(w.list, []byte(strings.Join(w.sums, "")))
}

// outdoes tells whether a stored reproducer is better than a new one, or as good and fails more often.
func outdoes(old, r *Reproducer) bool {
	return cmp.Or(Compare(old, r), cmp.Compare(r.Rate.Failed*old.Rate.Runs, old.Rate.Failed*r.Rate.Runs)) < 0
}

// CountSteps counts the actions and faults of a script.
func CountSteps(script []Step) int { return model.CountSteps(script) }

// Compare orders reproducers from the best: one with a script, then fewest steps, then the most reliable,
// then fewest lines, then the least noise. Being reliable is worth one step.
func Compare(a, b *Reproducer) int {
	rated := a.Rate.Runs > 0 && b.Rate.Runs > 0
	measure := func(r *Reproducer) []int {
		seeded := 0
		if !r.Scripted {
			seeded = 1
		}
		quarters := 0 // by which it falls short of being reliable
		if rated {
			quarters = max(0, 3-4*r.Rate.Failed/r.Rate.Runs)
		}
		return []int{seeded, CountSteps(r.Steps) + min(1, quarters), quarters, len(r.Steps), -bits.OnesCount8(uint8(r.Fixed)), len(r.Exceptions)}
	}
	return slices.Compare(measure(a), measure(b))
}

// Shrunk returns the reproducer whose run a record describes. If the user has edited that and none has been saved
// beside it, it returns the user's, and says so.
func (s Store) Shrunk(r Record) (_ *Reproducer, edited bool, _ error) {
	list, _ := readFile(s.path(r, writtenSuffix), MaxReproducerSize) // without it, every file is the user's
	sums := slices.Collect(strings.Lines(string(list)))
	for _, path := range []string{s.ReproducerPath(r), s.path(r, besideSuffix)} {
		if text, err := readFile(path, MaxReproducerSize); err == nil && slices.Contains(sums, checksum(path, text)) {
			reproducer, err := ReadReproducer(path)
			return reproducer, false, err
		}
	}
	reproducer, err := s.Reproducer(r)
	return reproducer, true, err
}
