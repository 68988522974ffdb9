package kernel

const architecture = "x86_64"

// The calls that package syscall does not name alike on both architectures.
const (
	sysGetrandom = 318
)
