//go:build etcd35

package etcd

import "go.etcd.io/etcd/server/v3/embed"

func setURLs(cfg *embed.Config, listen, advertise string) {
	cfg.LCUrls, cfg.ACUrls = urls(listen+clientPort), urls(advertise+clientPort)
	cfg.LPUrls, cfg.APUrls = urls(listen+peerPort), urls(advertise+peerPort)
}

func setCompactionBatch(cfg *embed.Config, limit int) { cfg.ExperimentalCompactionBatchLimit = limit }
