package host

import "syscall"

// Sync makes all of the node's disk durable.
func Sync() { syscall.Sync() }
