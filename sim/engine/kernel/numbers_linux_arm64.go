package kernel

import "syscall"

const architecture = "aarch64"

// The calls that package syscall does not name alike on both architectures.
const (
	sysGetrandom = syscall.SYS_GETRANDOM
)
