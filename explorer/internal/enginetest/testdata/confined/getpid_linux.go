package confined

// getpid enters the kernel by itself.
func getpid() int
