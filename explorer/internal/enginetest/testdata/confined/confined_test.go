// System calls that do not come through package syscall.
package confined

import (
	"syscall"
	"testing"
)

func TestAssemblyCannotCallTheHost(t *testing.T) {
	if got := getpid(); got != -int(syscall.ENOSYS) {
		t.Errorf("getpid returned %d", got)
	}
}
