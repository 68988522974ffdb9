// Bugs measures the CPU time to the first failure by each bug of bugs.txt, for plain seeds and for guided search.
// It runs in the repository's root.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/seedsweep/seedsweep/explorer/internal/bench/harness"
)

var (
	pattern    = flag.String("run", "", "regexp of the bugs' names")
	setAside   = flag.Bool("set-aside", false, "include the bugs that are set aside")
	only       = flag.String("policy", "", "one policy to measure: seeds or guided, or none to print -figures")
	effort     = flag.Float64("effort", 1.5, "CPU time for each bug and policy, as a multiple of the limit for one start")
	firstStart = flag.Int("first", 0, "the number of the first start, which picks the seeds")
	file       = flag.String("figures", "", "a file that keeps the figures, so that those not measured again are still compared")
)

var policies = map[string]func(salt uint64) harness.Policy{"seeds": harness.Seeds, "guided": harness.Guided}

func main() {
	harness.Main(func(ctx context.Context, dir string) error {
		if *only != "" && *only != "none" && policies[*only] == nil {
			return fmt.Errorf("bad -policy %q: it is seeds, guided or none", *only)
		}
		wanted, err := regexp.Compile(*pattern)
		if err != nil {
			return err
		}
		bugs, err := readBugs()
		if err != nil {
			return err
		}
		if *file == "" {
			*file = filepath.Join(dir, "figures.json")
		}
		all, err := loadFigures(*file)
		if err != nil {
			return err
		}
		fmt.Println("Median CPU time to the first failure, with the starts that found it. A * marks a bug that is set aside.")
		fmt.Printf("%-27s%-38s%-38s%s\n", "", "   seeds", "   guided", "ratio")
		var tuned, aside means
		for _, b := range bugs {
			if !wanted.MatchString(b.name) || b.setAside && !*setAside {
				continue
			}
			if err := update(ctx, all, b); err != nil {
				return fmt.Errorf("%s: %w", b.name, err)
			}
			if b.setAside {
				printRow(all, b, "*", &aside)
			} else {
				printRow(all, b, " ", &tuned)
			}
		}
		fmt.Println("Geometric means, in which a median above its limit counts as the limit:")
		fmt.Println("  the bugs set aside:", aside)
		fmt.Println("  the others:", tuned)
		return nil
	})
}

// update measures a bug, and saves the figures.
func update(ctx context.Context, all figures, b bug) error {
	if *only == "none" {
		return nil
	}
	s, err := open(ctx, b)
	if err != nil {
		return err
	}
	defer s.close()
	if all[b.name] == nil {
		all[b.name] = map[string][]start{}
	}
	names := slices.Sorted(maps.Keys(policies))
	if *only != "" {
		names = []string{*only}
	}
	starts, err := s.measure(ctx, names)
	if err != nil {
		return err
	}
	maps.Copy(all[b.name], starts)
	return all.save(*file)
}

// printRow also adds the bug to the means, unless neither policy has a median.
func printRow(all figures, b bug, mark string, m *means) {
	seeds, guided := summarize(all[b.name]["seeds"], b.limit), summarize(all[b.name]["guided"], b.limit)
	ratio := ""
	if seeds.starts > 0 && guided.starts > 0 && (seeds.exact || guided.exact) {
		m.add(seeds, guided)
		ratio = fmt.Sprintf("%.2f", guided.median.Seconds()/seeds.median.Seconds())
	}
	fmt.Printf("%s %-25s%-38v%-38v%s\n", mark, b.name, seeds, guided, ratio)
}
