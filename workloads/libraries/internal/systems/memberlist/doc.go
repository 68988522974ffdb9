// Package memberlist has a workload for github.com/hashicorp/memberlist, with its settings for a LAN:
// members change their metadata, and once the faults are over each must know the latest of all.
package memberlist
