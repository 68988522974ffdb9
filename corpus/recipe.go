package corpus

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/seedsweep/seedsweep/internal/model"
)

// MaxRecipeSize is the length in bytes of the longest text that ParseRecipe reads.
const MaxRecipeSize = 1 << 20

// harshMark follows the first seed of a harsh run.
const harshMark = "h"

// ParseRecipe reads "0@42,151@9001", "0@42 -> 151@9001" or the bare seed "42". A harsh run has "42h" for "42".
func ParseRecipe(text string) (model.Recipe, error) {
	recipe, err := parseRecipe(text)
	if err != nil {
		return nil, fmt.Errorf("bad recipe %s: %w", clip(text), err)
	}
	return recipe, nil
}

func parseRecipe(text string) (model.Recipe, error) {
	if len(text) > MaxRecipeSize {
		return nil, fmt.Errorf("it is longer than %d bytes", MaxRecipeSize)
	}
	parts := strings.Split(strings.ReplaceAll(text, "->", ","), ",")
	recipe := make(model.Recipe, len(parts))
	for i, part := range parts {
		count, seed, ok := strings.Cut(part, "@")
		if !ok {
			if len(parts) > 1 {
				return nil, fmt.Errorf("segment %d is not count@seed, as in 0@42,151@9001", i+1)
			}
			count, seed = "0", part
		}
		seed, recipe[i].Harsh = strings.CutSuffix(strings.TrimSpace(seed), harshMark)
		if recipe[i].Harsh && i > 0 {
			return nil, fmt.Errorf("segment %d ends in %s, which only the first may, as in 0@42h,151@9001", i+1, harshMark)
		}
		var err error
		if recipe[i].Count, err = parseNumber("count", count); err != nil {
			return nil, err
		}
		if recipe[i].Seed, err = parseNumber("seed", seed); err != nil {
			return nil, err
		}
	}
	if recipe[0].Count != 0 {
		return nil, errors.New("the first count must be 0, as in 0@42")
	}
	return recipe, nil
}

// parseNumber reads a decimal number, which may have underscores between its digits.
func parseNumber(what, text string) (uint64, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return 0, fmt.Errorf("a %s is missing; a recipe looks like 0@42 or 0@42,151@9001", what)
	}
	digits := text
	if !strings.Contains("_"+text+"_", "__") {
		digits = strings.ReplaceAll(text, "_", "")
	}
	n, err := strconv.ParseUint(digits, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("the %s %s does not fit in 64 bits", what, clip(text))
	case err != nil:
		return 0, fmt.Errorf("the %s %s is not a whole number of 0 or more", what, clip(text))
	}
	return n, nil
}

// FormatRecipe returns the form "0@42,151@9001", which needs no quoting in a shell.
func FormatRecipe(recipe model.Recipe) string {
	parts := make([]string, len(recipe))
	for i, segment := range recipe {
		parts[i] = fmt.Sprintf("%d@%d", segment.Count, segment.Seed)
		if segment.Harsh {
			parts[i] += harshMark
		}
	}
	return strings.Join(parts, ",")
}
