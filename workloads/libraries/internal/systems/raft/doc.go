// Package raft has a workload for github.com/hashicorp/raft on its own TCP transport: clients apply
// commands, and every replica must apply the same sequence. ../../../old/oldstores runs it on an old version.
package raft
