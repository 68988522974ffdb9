package gotest

import (
	"flag"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

var mode = flag.String("mode", "good", "how to behave")

func check(t *testing.T, name string, holds func() bool) {
	explorer.Test(t, func(*sim.World) { sim.Always(holds(), name) }, explorer.Seeds(40))
}

func TestFixture(t *testing.T) {
	check(t, "the fixture is good", func() bool {
		text, _ := os.ReadFile("testdata/state.txt")
		return string(text) == "good\n"
	})
}

func TestBuild(t *testing.T) {
	// The build must not see these.
	t.Setenv("PATH", "")
	t.Setenv("GOFLAGS", "-msan")
	check(t, "the build is good", func() bool { return linked == "good" && compiled() == "good" })
}

func TestRace(t *testing.T) {
	check(t, "it ends", func() bool {
		count := 0
		var group sync.WaitGroup
		group.Go(func() { count++ })
		group.Go(func() { count++ })
		group.Wait()
		return true
	})
}

func TestShort(t *testing.T) {
	check(t, "it is not short", func() bool { return !testing.Short() })
}

func TestOwnFlag(t *testing.T) {
	check(t, "the mode is good", func() bool { return *mode != "very bad" })
}

// It reads the second variable only once it has the first, and then on few seeds.
func TestVariables(t *testing.T) {
	t.Setenv("STORE", os.Getenv("STORE")+"-test")
	check(t, "the store works", func() bool {
		return os.Getenv("STORE") != "disk-test" || sim.Int("n", 0, 7) != 5 || os.Getenv("STORE_TOKEN") == ""
	})
}

func TestEnviron(t *testing.T) {
	check(t, "nothing is broken", func() bool { return !slices.Contains(os.Environ(), "BROKEN=quite") })
}

func TestHost(t *testing.T) {
	check(t, "the host is hidden", func() bool { return os.Getenv("TZ") == "UTC" && os.Getenv("ftp_proxy") == "" })
}
