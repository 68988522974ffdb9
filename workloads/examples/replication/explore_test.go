package replication_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/seedsweep/seedsweep/corpus"
)

// TestUnderExplore has what only the command can show.
func TestUnderExplore(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the simulation runs only on Linux")
	}
	binary := filepath.Join(t.TempDir(), "explore")
	if output, err := exec.Command("go", "build", "-o", binary, "../../../cmd/explore").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	explore := func(t *testing.T, store corpus.Store, status int, args ...string) string {
		cmd := exec.CommandContext(t.Context(), binary, append(args, "--corpus", store.Dir)...)
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != status {
			t.Fatalf("explore %q: %v, want status %d\n%s", args, err, status, output)
		}
		return string(output)
	}

	t.Run("Raft replays event for event", func(t *testing.T) {
		replay := func(recipe string) string {
			output := explore(t, corpus.Store{Dir: t.TempDir()}, 0, "replay", recipe, "--run", "TestRaftStory")
			return strings.Join(regexp.MustCompile(`(?m)^\S+ +#\d+ .*$`).FindAllString(output, -1), "\n")
		}
		events := replay("0@1")
		if !regexp.MustCompile(`(?s)elected.*link_cut.*failed_over.*link_healed.* healed`).MatchString(events) {
			t.Fatalf("the story is not all there:\n%s", events)
		}
		if again := replay("0@1"); again != events {
			t.Errorf("one recipe gave\n%s\nand then\n%s", events, again)
		}
		if replay("0@2") == events {
			t.Error("another seed gave the same events")
		}
	})

	t.Run("planted bugs are found and shrunk", func(t *testing.T) {
		store := corpus.Store{Dir: t.TempDir()}
		explore(t, store, 0, "--run", "TestBug", "--seeds", "0..150", "--no-shrink")
		records, _ := store.List()
		i := slices.IndexFunc(records, func(r corpus.Record) bool { return r.Test == "TestBugResumeByOffset" })
		if len(records) != 5 || i < 0 {
			t.Fatalf("got %+v, want a failure for each of five bugs", records)
		}
		explore(t, store, 0, "shrink", records[i].ID)
		reproducer, err := store.Reproducer(records[i])
		if err != nil {
			t.Fatal(err)
		}
		if text := reproducer.Format(); len(reproducer.Steps) > 6 || !strings.Contains(text, "do put") {
			t.Errorf("want a write and a change of leader, got\n%s", text)
		}
	})

	t.Run("the canary fails a sweep", func(t *testing.T) {
		store := corpus.Store{Dir: t.TempDir()}
		explore(t, store, 1, "--run", "TestCanary", "--env", "CANARY=live", "--fail-fast", "--no-shrink")
		records, _ := store.List()
		if len(records) != 1 {
			t.Fatalf("got %+v, want one failure", records)
		}
		if output := explore(t, store, 1, "replay", records[0].ID); !strings.Contains(output, "picture, which --html shows") {
			t.Errorf("the trace has no picture:\n%s", output)
		}
	})
}
