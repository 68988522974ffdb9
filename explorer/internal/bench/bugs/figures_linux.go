package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/seedsweep/seedsweep/explorer/internal/bench/harness"
)

// figures holds the starts of each bug, by policy.
type figures map[string]map[string][]start

func loadFigures(path string) (figures, error) {
	f := figures{}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err != nil {
		return nil, err
	}
	return f, json.Unmarshal(data, &f)
}

func (f figures) save(path string) error {
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// A summary is what some starts show. Unless it is exact, the median is above the limit that stands for it.
type summary struct {
	median        time.Duration
	exact         bool
	starts, found int
	runs          int
}

func summarize(starts []start, limit time.Duration) (s summary) {
	if len(starts) == 0 {
		return s
	}
	var times []time.Duration
	for _, each := range starts {
		times = append(times, min(each.CPU, limit))
		s.runs += each.Runs
		if each.Found {
			s.found++
		}
	}
	s.starts, s.median = len(starts), harness.Median(times)
	s.exact = s.median < limit
	return s
}

func (s summary) String() string {
	if s.starts == 0 {
		return ""
	}
	median := fmt.Sprintf("%.3gs", s.median.Seconds())
	if !s.exact {
		median = ">" + median
	}
	return fmt.Sprintf("%8s, %d of %d in %d runs", median, s.found, s.starts, s.runs)
}

// means gathers the geometric means of some bugs' medians.
type means struct {
	bugs          int
	seeds, guided float64 // sums of logarithms
}

func (m *means) add(seeds, guided summary) {
	m.bugs++
	m.seeds += math.Log(seeds.median.Seconds())
	m.guided += math.Log(guided.median.Seconds())
}

func (m means) String() string {
	if m.bugs == 0 {
		return "no bug has both figures"
	}
	seeds, guided := math.Exp(m.seeds/float64(m.bugs)), math.Exp(m.guided/float64(m.bugs))
	return fmt.Sprintf("seeds %.3gs, guided %.3gs, ratio %.2f, over %d bugs", seeds, guided, guided/seeds, m.bugs)
}
