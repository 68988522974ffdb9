//go:build real && linux

package wal

import (
	"syscall"
	"testing"

	"github.com/tidwall/wal"
)

// A limit on the size of files stands for a full disk: the write fails, and later ones succeed.
func TestRealWriteAfterAFailedWrite(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	log, err := wal.Open(t.TempDir(), nil)
	must(err)
	defer log.Close()

	var usual syscall.Rlimit
	must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 0, Max: usual.Max}))
	err = log.Write(1, []byte("refused"))
	must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	if err == nil {
		t.Fatal("the limit did not stop the write")
	}

	must(log.Write(1, []byte("acknowledged")))
	data, err := log.Read(1)
	must(err)
	if string(data) != "acknowledged" {
		t.Fatalf("entry 1 is %q", data)
	}
}
