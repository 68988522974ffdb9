package c

import (
	"syscall"
	"testing"
)

func TestComputes(t *testing.T) {
	if got := compute(); got != 3 {
		t.Errorf("got %v", got)
	}
}

func TestReaches(t *testing.T) {
	for i, call := range []func() error{create, look, erase, plug, split, thread} {
		if err := call(); err != syscall.ENOSYS {
			t.Errorf("call %d: %v", i, err)
		}
	}
}
