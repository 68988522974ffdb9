package cli

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/seedsweep/seedsweep/explorer/internal/report"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/internal/model"
)

// runFlags are the flags that shape a run, which a sweep and a replay share.
type runFlags struct {
	// changes holds one function for each setting that was given, so that the others can come from a record.
	changes   []func(*model.Settings)
	env, tags []string
}

func (r *runFlags) register(flags *pflag.FlagSet) {
	defaults := model.DefaultSettings()
	setting(r, flags, "stall", defaults.Stall.String(), parseDuration, func(s *model.Settings) *time.Duration { return &s.Stall },
		"`duration` by which time may move while goroutines are runnable")
	setting(r, flags, "leaks", "", strconv.ParseBool, func(s *model.Settings) *bool { return &s.Leaks },
		"fail a run that leaves goroutines behind")
	setting(r, flags, "race", "", strconv.ParseBool, func(s *model.Settings) *bool { return &s.Race },
		"build with the race detector, and fail a run that has a data race")
	setting(r, flags, "max-steps", fmt.Sprint(defaults.MaxSteps), positive(parseCount), func(s *model.Settings) *int64 { return &s.MaxSteps },
		"`number` of scheduling points without an idle moment that make a livelock")
	setting(r, flags, "max-work", fmt.Sprint(defaults.MaxWork), positive(parseCount), func(s *model.Settings) *int64 { return &s.MaxWork },
		"`number` of scheduling points in all after which a run fails")
	setting(r, flags, "timeout", "", parseDuration, func(s *model.Settings) *time.Duration { return &s.Timeout },
		"simulated `duration` after which a run fails (default an hour and 100,000 instants)")
	setting(r, flags, "hang", defaults.Hang.String(), positive(parseDuration), func(s *model.Settings) *time.Duration { return &s.Hang },
		"`duration` of CPU time without a scheduling point that makes a hang")
	setting(r, flags, "memory", report.Size(defaults.Memory), positive(parseSize), func(s *model.Settings) *int64 { return &s.Memory },
		"`size` of heap and stacks at which a run fails")
	flags.StringSliceVar(&r.tags, "tags", nil, "build `tags`, with commas")
	flags.Func("test-flag", "give the test binary this `flag`, as in --test-flag=-test.short (repeatable)", func(text string) error {
		if r.env = runner.AddTestFlag(r.env, text); !strings.HasPrefix(text, "-") {
			return errors.New("write it as -name or -name=value")
		}
		return nil
	})
	flags.BoolFunc("short", "the same as --test-flag=-test.short", func(text string) error {
		r.env = runner.AddTestFlag(r.env, "-test.short="+text)
		return nil
	})
	flags.Func("env", "set `K=V` for the runs, which see none of the host's variables (repeatable)", r.addEnv)
}

// setting registers the flag for one field of model.Settings.
func setting[T any](r *runFlags, flags *pflag.FlagSet, name, standard string, parse func(string) (T, error), field func(*model.Settings) *T, usage string) {
	set := func(text string) error {
		value, err := parse(strings.ToLower(strings.Join(strings.Fields(text), "")))
		r.changes = append(r.changes, func(s *model.Settings) { *field(s) = value })
		return err
	}
	if _, isBool := any(*new(T)).(bool); isBool {
		flags.BoolFunc(name, usage, set)
	} else {
		flags.Func(name, usage, set)
	}
	flags.Lookup(name).DefValue = standard
}

// adjust returns s with the settings that were given.
func (r *runFlags) adjust(s model.Settings) model.Settings {
	for _, change := range r.changes {
		change(&s)
	}
	// Whoever allows more steps in a row means to allow as many in all.
	if s.MaxWork == model.DefaultSettings().MaxWork {
		s.MaxWork = max(s.MaxWork, s.MaxSteps)
	}
	return s
}

func (r *runFlags) addEnv(pair string) error {
	key, value, ok := strings.Cut(pair, "=")
	if key = strings.TrimSpace(key); !ok || key == "" {
		return errors.New("write it as KEY=VALUE")
	}
	r.env = runner.SetEnv(r.env, key+"="+value)
	return nil
}

func positive[T ~int64](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		value, err := parse(text)
		if err == nil && value == 0 {
			err = errors.New("it must be above zero")
		}
		return value, err
	}
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, errors.New("write a duration as in 100ms, 2s or 1h30m")
	}
	return d, nil
}

func parseCount(text string) (int64, error) {
	n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	if err != nil || n < 0 {
		return 0, errors.New("write a whole number as in 50_000_000")
	}
	return n, nil
}

var sizePattern = regexp.MustCompile(`^([\d_.]+)(?:([kmgt])i?)?b?$`)

// parseSize reads a number of bytes in lower case. Every unit is a power of 1024.
func parseSize(text string) (int64, error) {
	if match := sizePattern.FindStringSubmatch(text); match != nil {
		n, err := strconv.ParseFloat(strings.ReplaceAll(match[1], "_", ""), 64)
		if unit := match[2]; unit != "" {
			n = math.Ldexp(n, 10*(1+strings.Index("kmgt", unit)))
		}
		if err == nil && n < 1<<62 {
			return int64(n), nil
		}
	}
	return 0, errors.New("write a size as in 512MiB or 2GiB")
}
