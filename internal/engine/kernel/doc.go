// Package kernel is a small Linux for simulated nodes: it serves their system calls, and holds their
// network and disks.
//
// It denies by default. A call that table.go does not list fails with ENOSYS and is reported, and no call
// is passed on to the host.
package kernel
