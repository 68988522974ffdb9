//go:build !linux

package host

// Sync is never called, since workloads run only on Linux.
func Sync() {}
