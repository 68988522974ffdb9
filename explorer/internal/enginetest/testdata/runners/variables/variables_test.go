package variables

import (
	"os"
	"syscall"
	"testing"
	"time"
)

var _ = os.Getenv("AT_BOOT")

func TestReads(t *testing.T) {
	os.Getenv("GOT")
	os.Getenv("GOT")
	os.LookupEnv("LOOKED_UP")
	os.ExpandEnv("$EXPANDED")
	syscall.Getenv("LOW")

	os.Setenv("OWN", "1")
	os.Getenv("OWN")
	t.Run("sets", func(t *testing.T) {
		t.Setenv("BORROWED", "1")
		t.Setenv("RESTORED", "1")
		os.Getenv("BORROWED")
	})
	os.Getenv("RESTORED")

	os.TempDir()
	time.LoadLocation("Europe/Paris")
}

func TestLists(*testing.T) { os.Environ() }
