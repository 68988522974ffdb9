//go:build real

package diskv

import (
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/peterbourgon/diskv/v3"
)

// The only writer of a key must read back what it has just written, whoever else is reading.
func TestRealReadAfterWrite(t *testing.T) {
	dir := t.TempDir()
	d := diskv.New(diskv.Options{BasePath: dir + "/values", TempDir: dir + "/temp", CacheSizeMax: 1 << 30})
	var done atomic.Bool
	defer done.Store(true)
	go func() {
		for !done.Load() {
			d.ReadString("key")
		}
	}()
	for round, began := 0, time.Now(); time.Since(began) < time.Minute; round++ {
		written := strconv.Itoa(round)
		if err := d.WriteString("key", written); err != nil {
			t.Fatal(err)
		}
		time.Sleep(100 * time.Microsecond)
		if err := d.WriteString("key", written+"!"); err != nil {
			t.Fatal(err)
		}
		if read := d.ReadString("key"); read != written+"!" {
			t.Fatalf("round %d: wrote %q, and then read %q", round, written+"!", read)
		}
	}
}
