//go:build etcd35 || etcd36

package etcd

// mendLog leaves the log alone, since these versions have another API for it. So under power loss
// a member may not start.
func mendLog(string) error { return nil }
