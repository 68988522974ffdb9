package build

import (
	"os"
	"testing"
)

// link puts content into the cache under key, and returns the held binary and what it was offered to reuse.
func link(t *testing.T, c cache, key, content string) (file *os.File, offered string) {
	t.Helper()
	file, _, err := c.update(key, func(output string) error {
		old, _ := os.ReadFile(output)
		if offered = string(old); offered == content {
			return nil
		}
		os.Remove(output)
		return os.WriteFile(output, []byte(content), 0o777)
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file, offered
}

func contentOf(file *os.File) string {
	data, _ := os.ReadFile(file.Name())
	return string(data)
}

func TestCacheKeepsABinaryWhileItIsInUse(t *testing.T) {
	c := cache{dir: t.TempDir(), limit: 1 << 20}
	first, _ := link(t, c, "a", "one")
	again, offered := link(t, c, "a", "one")
	if offered != "one" || again.Name() != first.Name() {
		t.Errorf("an unchanged package was offered %q and moved to %s", offered, again.Name())
	}
	first.Close()
	second, _ := link(t, c, "a", "two")
	if contentOf(again) != "one" || contentOf(second) != "two" {
		t.Errorf("two sweeps see %q and %q", contentOf(again), contentOf(second))
	}
	again.Close()
	link(t, c, "a", "two")
	if entries := c.newestFirst(); len(entries) != 1 {
		t.Errorf("%d files are left, want only the latest version", len(entries))
	}
}

func TestCacheStaysWithinItsLimit(t *testing.T) {
	c := cache{dir: t.TempDir(), limit: 25}
	for _, key := range []string{"a", "b", "c", "d", "e"} {
		file, offered := link(t, c, key, "ten bytes.")
		if offered != "" || contentOf(file) == "" {
			t.Errorf("%s was offered %q and has %q", key, offered, contentOf(file))
		}
		file.Close()
	}
	if entries := c.newestFirst(); len(entries) != 2 {
		t.Errorf("%d binaries are left, want 2", len(entries))
	}
}
