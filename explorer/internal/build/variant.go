package build

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/seedsweep/seedsweep/internal/model"
)

// variants holds the builds of one package under other tags, or with the race detector.
type variants struct {
	mu    sync.Mutex
	built map[variantKey]*Binary
}

type variantKey struct {
	tags string
	race bool
}

func (v *variants) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, binary := range v.built {
		binary.Close()
	}
}

// With returns b's package built with the tags added to its own, and with the race detector if race is
// true or b has it. That is b itself if nothing changes. It lasts as long as b, and may be called concurrently.
func (b *Binary) With(ctx context.Context, tags []string, race bool) (*Binary, error) {
	t := *b.toolchain
	own := tagSet(t.options.Tags)
	if t.bundle != nil {
		own = tagSet(OptionsOf(b.Build, model.Settings{}).Tags)
	}
	t.options.Tags = tagSet(own, tags)
	t.options.Race = race || b.Race()
	if slices.Equal(t.options.Tags, own) && t.Race() == b.Race() {
		return b, nil
	}
	key := variantKey{tags: strings.Join(t.options.Tags, ","), race: t.Race()}
	if t.bundle != nil {
		return nil, fmt.Errorf("this program has no source to build %s from; write one with: explore build %s", b.Package.Path, key.flags())
	}

	b.others.mu.Lock()
	defer b.others.mu.Unlock()
	if b.others.built[key] != nil {
		return b.others.built[key], nil
	}
	// Tags choose files, and so tests and dependencies.
	packages, err := t.List(ctx, []string{b.Package.Path})
	if err != nil {
		return nil, err
	}
	if len(packages) != 1 || packages[0].NoTests {
		return nil, fmt.Errorf("%s has no tests with %s", b.Package.Path, key.flags())
	}
	variant, err := t.Compile(ctx, packages[0])
	if err != nil {
		return nil, err
	}
	if b.others.built == nil {
		b.others.built = map[variantKey]*Binary{}
	}
	b.others.built[key] = variant
	return variant, nil
}

// flags spells the variant as explore's command line does.
func (k variantKey) flags() string {
	var flags []string
	if k.tags != "" {
		flags = append(flags, "--tags "+k.tags)
	}
	if k.race {
		flags = append(flags, "--race")
	}
	return strings.Join(flags, " ")
}

// tagSet returns the tags of all the lists in order, each once.
func tagSet(lists ...[]string) []string {
	tags := slices.Concat(lists...)
	slices.Sort(tags)
	return slices.DeleteFunc(slices.Compact(tags), func(tag string) bool { return tag == "" })
}
