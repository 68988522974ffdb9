package corpus

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// impliedSettings is what a file means by leaving a setting out. It belongs to the format, so it stays
// as it is when model.DefaultSettings changes: old files must go on replaying.
var impliedSettings = model.Settings{Stall: time.Millisecond, MaxSteps: 300_000_000, MaxWork: 2_000_000_000, Hang: 10 * time.Second, Memory: 2 << 30}

// A setting is one field of model.Settings as files spell it.
type setting struct {
	name   string
	format func(*model.Settings) string
	parse  func(*model.Settings, string) error
}

var settings = []setting{
	field("stall", func(s *model.Settings) *time.Duration { return &s.Stall }, parseDuration),
	field("leaks", func(s *model.Settings) *bool { return &s.Leaks }, parseBool),
	field("race", func(s *model.Settings) *bool { return &s.Race }, parseBool),
	field("max-steps", func(s *model.Settings) *int64 { return &s.MaxSteps }, parseSize),
	field("max-work", func(s *model.Settings) *int64 { return &s.MaxWork }, parseSize),
	field("timeout", func(s *model.Settings) *time.Duration { return &s.Timeout }, parseDuration),
	field("hang", func(s *model.Settings) *time.Duration { return &s.Hang }, parseDuration),
	field("memory", func(s *model.Settings) *int64 { return &s.Memory }, parseSize),
}

func field[T any](name string, of func(*model.Settings) *T, parse func(string) (T, error)) setting {
	return setting{
		name:   name,
		format: func(s *model.Settings) string { return fmt.Sprint(*of(s)) },
		parse: func(s *model.Settings, text string) (err error) {
			*of(s), err = parse(text)
			return err
		},
	}
}

// statedSettings returns the names and values of the settings that a file has to state.
func statedSettings(s model.Settings) (stated [][2]string) {
	for _, setting := range settings {
		if value := setting.format(&s); value != setting.format(&impliedSettings) {
			stated = append(stated, [2]string{setting.name, value})
		}
	}
	return stated
}

func applySetting(s *model.Settings, name, value string) error {
	var names []string
	for _, setting := range settings {
		if setting.name == name {
			if err := setting.parse(s, value); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		}
		names = append(names, setting.name)
	}
	return fmt.Errorf("unknown setting %s; the settings are %s", clip(name), strings.Join(names, ", "))
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%s is not a time such as 1.5s or 20ms", clip(text))
	}
	return d, nil
}

func parseBool(text string) (bool, error) {
	if text != "true" && text != "false" {
		return false, fmt.Errorf("%s is neither true nor false", clip(text))
	}
	return text == "true", nil
}

func parseSize(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%s is not a whole number of 0 or more", clip(text))
	}
	return n, nil
}
