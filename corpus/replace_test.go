package corpus

import (
	"os"
	"strings"
	"testing"
)

func withSteps(n int) *Reproducer {
	r := sample()
	r.Steps = r.Steps[1 : 1+n]
	return r
}

func TestOnlyABetterOrLivelierReproducerReplacesOne(t *testing.T) {
	s, record := storeOf(t), sampleRecord("ab")
	for i, c := range []struct {
		steps, want int
		stale       bool
	}{{steps: 3, want: 3}, {steps: 4, want: 3}, {steps: 2, want: 2}, {steps: 4, want: 4, stale: true}} {
		saved, err := s.SaveReproducers(record, []*Reproducer{withSteps(c.steps)}, func(*Reproducer) bool { return c.stale })
		must(t, err)
		stored, err := s.Reproducer(record)
		must(t, err)
		if len(stored.Steps) != c.want || len(saved[0].Steps) != c.want {
			t.Errorf("save %d: %d steps stored and %d returned, want %d", i, len(stored.Steps), len(saved[0].Steps), c.want)
		}
	}
}

func TestOfTwoLikeReproducersTheSturdierIsBetter(t *testing.T) {
	for _, failed := range [][2]int{{26, 2}, {40, 36}} {
		often, seldom := withSteps(3), withSteps(3)
		often.Rate, seldom.Rate = Rate{failed[0], 40}, Rate{failed[1], 40}
		if !outdoes(often, seldom) {
			t.Errorf("%v is no better than %v", often.Rate, seldom.Rate)
		}
	}
}

func TestAnEditedReproducerIsNeverReplaced(t *testing.T) {
	s, record := storeOf(t), sampleRecord("ab")
	save := func(steps int) ([]Saved, error) {
		return s.SaveReproducers(record, []*Reproducer{withSteps(steps), withSteps(steps)}, func(*Reproducer) bool { return true })
	}
	edited := []byte(withSteps(4).Format() + "# mine\n")
	first, err := save(4)
	must(t, err, os.WriteFile(first[0].Path, edited, 0o666), os.WriteFile(first[1].Path, edited, 0o666))
	second, err := save(1)
	must(t, err)
	if len(second) != 1 || !strings.HasSuffix(second[0].Path, "ab-new.repro") {
		t.Fatalf("got %v, want one file beside the edited one", second)
	}
	must(t, os.WriteFile(second[0].Path, edited, 0o666))
	if _, err := save(1); err == nil {
		t.Error("with no file left to write, there was no error")
	}
	for _, file := range append(first, second...) {
		if text, _ := os.ReadFile(file.Path); string(text) != string(edited) {
			t.Errorf("%s was replaced", file.Path)
		}
	}
}
