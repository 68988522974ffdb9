// Package raft has workloads for github.com/hashicorp/raft, with its default settings and its own TCP
// transport: clients apply commands, and every replica must apply the same sequence.
package raft
