//go:build real && linux

package pogreb

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/akrylysov/pogreb"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openSynced(t *testing.T, dir string) *pogreb.DB {
	t.Helper()
	db, err := pogreb.Open(dir, &pogreb.Options{BackgroundSyncInterval: -1})
	must(t, err)
	return db
}

// One process is killed within a Put. The next recovers, writes a key, and is killed too. That key must survive.
func TestRealWriteAfterRecovery(t *testing.T) {
	const large = 64 << 20
	if dir := os.Getenv("STORE"); dir != "" {
		db := openSynced(t, dir)
		if os.Getenv("KEY") == "large" {
			must(t, db.Put([]byte("large"), make([]byte, large)))
		} else {
			must(t, db.Put([]byte("small"), []byte("acknowledged")))
		}
		must(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	dir := t.TempDir()
	child := func(key string) *exec.Cmd {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "STORE="+dir, "KEY="+key)
		must(t, cmd.Start())
		return cmd
	}
	size := func() int64 {
		info, err := os.Stat(dir + "/00000-1.psg")
		if err != nil {
			return 0
		}
		return info.Size()
	}

	first := child("large")
	for size() < 1<<20 {
	}
	must(t, first.Process.Kill())
	_ = first.Wait() // it was killed
	if size() >= large {
		t.Skip("the write ended before the kill")
	}
	second := child("small")
	if err := second.Wait(); second.ProcessState.Exited() {
		t.Fatal("the second process did not get to its kill:", err)
	}

	db := openSynced(t, dir)
	defer db.Close()
	value, err := db.Get([]byte("small"))
	must(t, err)
	if string(value) != "acknowledged" {
		t.Fatalf("the key holds %q", value)
	}
}

// A store that was closed must open after a power loss. A copy of a mounted image shows what its device held.
// This needs root.
func TestRealCloseThenPowerLoss(t *testing.T) {
	run := func(command ...string) {
		if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, out)
		}
	}
	images, dir := t.TempDir(), t.TempDir()
	run("truncate", "-s", "64M", images+"/before")
	run("mkfs.ext4", "-q", images+"/before")
	run("mount", "-o", "loop", images+"/before", dir)
	defer run("umount", "--lazy", dir) // an Open that fails leaves files open

	db := openSynced(t, dir+"/store")
	must(t, db.Put([]byte("key"), []byte("acknowledged")))
	must(t, db.Close())
	// Any sync commits the journal, as ext4 also does by itself every 5 s.
	other, err := os.Create(dir + "/other")
	must(t, err)
	must(t, other.Sync())
	must(t, other.Close())

	run("cp", "--sparse=always", images+"/before", images+"/after")
	run("umount", dir)
	run("mount", "-o", "loop", images+"/after", dir)
	db = openSynced(t, dir+"/store")
	defer db.Close()
	value, err := db.Get([]byte("key"))
	must(t, err)
	if string(value) != "acknowledged" {
		t.Fatalf("the key holds %q", value)
	}
}
