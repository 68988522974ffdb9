// Package etcd runs an unmodified three-node etcd, with real clients, disks and faults.
package etcd
