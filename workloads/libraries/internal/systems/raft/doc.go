// Package raft runs workloads.Log on github.com/hashicorp/raft, over its own TCP transport. A record is a command, and
// its offset is its index. ../../../old/oldstores runs it on an old version.
package raft
