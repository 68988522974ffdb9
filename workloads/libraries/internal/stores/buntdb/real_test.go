//go:build real && linux

package buntdb

import (
	"os"
	"os/exec"
	"testing"

	"github.com/tidwall/buntdb"
)

// A synced write must survive Shrink and a power loss. A copy of a mounted image shows what its device held.
// This needs root, and mkfs.xfs.
func TestRealShrinkThenPowerLoss(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	run := func(command ...string) {
		if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, out)
		}
	}
	images, dir := t.TempDir(), t.TempDir()
	run("truncate", "-s", "400M", images+"/before")
	run("mkfs.xfs", "-q", images+"/before")
	run("mount", "-o", "loop", images+"/before", dir)
	defer run("umount", dir)

	db, err := buntdb.Open(dir + "/bunt.db")
	must(err)
	must(db.SetConfig(buntdb.Config{SyncPolicy: buntdb.Always}))
	must(db.Update(func(tx *buntdb.Tx) error {
		_, _, err := tx.Set("key", "acknowledged", nil)
		return err
	}))
	must(db.Shrink())
	// Any sync commits the file system's log, as XFS also does by itself every 30 s.
	other, err := os.Create(dir + "/other")
	must(err)
	must(other.Sync())
	must(other.Close())

	run("cp", "--sparse=always", images+"/before", images+"/after")
	must(db.Close())
	run("umount", dir)
	run("mount", "-o", "loop", images+"/after", dir)
	db, err = buntdb.Open(dir + "/bunt.db")
	must(err)
	defer db.Close()
	must(db.View(func(tx *buntdb.Tx) error {
		_, err := tx.Get("key")
		return err
	}))
}
