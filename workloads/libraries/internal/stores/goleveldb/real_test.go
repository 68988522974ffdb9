//go:build real && linux

package goleveldb

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/syndtr/goleveldb/leveldb"
)

// A store whose first Open is killed must open the next time.
func TestRealKillDuringCreation(t *testing.T) {
	if dir := os.Getenv("STORE"); dir != "" {
		if _, err := leveldb.OpenFile(dir, nil); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)
	}
	for round := range 100 {
		dir := t.TempDir()
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "STORE="+dir)
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		for err, began := os.ErrNotExist, time.Now(); err != nil && time.Since(began) < 10*time.Second; {
			_, err = os.Stat(dir + "/MANIFEST-000000")
		}
		if err := child.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = child.Wait() // it was killed
		db, err := leveldb.OpenFile(dir, nil)
		if err != nil {
			t.Fatalf("round %d: %v", round, err)
		}
		db.Close()
	}
}
