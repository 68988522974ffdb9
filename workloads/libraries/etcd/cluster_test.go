package etcd

import (
	"context"
	"net/url"
	"strings"
	"time"

	"go.etcd.io/etcd/server/v3/embed"

	"github.com/seedsweep/seedsweep/sim"
)

const (
	clientPort = ":2379"
	peerPort   = ":2380"
)

var memberNames = []string{"a", "b", "c"}

// options vary a workload. The zero value has etcd's default settings.
type options struct {
	// snapshotOften lets a short run reach snapshots, and members that need one to catch up.
	snapshotOften bool
	// compactSlowly makes a compaction commit after each revision, in place of each thousand.
	compactSlowly bool
	// mendLog is for the strict disk, on which a torn log would hide every other failure.
	mendLog bool
	// server, if not empty, is the package of the etcd command, which the members then run in place of an embedded one.
	server string
}

// bootCluster starts the members, and waits until each answers.
func bootCluster(w *sim.World, o options) (members []*sim.Node) {
	for _, name := range memberNames {
		if o.server != "" {
			members = append(members, w.Start(name, command(o.server, name)))
			continue
		}
		node := w.Node(name, func(ctx context.Context) {
			cfg := configure(name)
			if o.snapshotOften {
				cfg.SnapshotCount, cfg.SnapshotCatchUpEntries = 10, 5
			}
			if o.compactSlowly {
				setCompactionBatch(cfg, 1)
			}
			if o.mendLog {
				err := mendLog(cfg.Dir)
				sim.Always(err == nil, "the log can be mended", err)
			}
			member, err := embed.StartEtcd(cfg)
			sim.Always(err == nil, "a member starts", err)
			defer member.Close()
			select {
			case <-ctx.Done():
			case err := <-member.Err():
				sim.Always(false, "a member keeps serving", err)
			case <-member.Server.StopNotify():
				sim.Unreachable("a member stops by itself")
			}
		})
		members = append(members, node)
	}
	for _, name := range memberNames {
		conn := dial(name)
		sim.Eventually("a new member answers", time.Minute, func(ctx context.Context) error {
			_, err := conn.Get(ctx, "any")
			return err
		})
		conn.Close()
	}
	return members
}

func drawMember() string { return memberNames[sim.Int("member", 0, len(memberNames)-1)] }

func configure(name string) *embed.Config {
	cfg := embed.NewConfig()
	cfg.Name, cfg.Dir, cfg.LogLevel = name, "/data", "error"
	// etcd listens only on IP addresses, but may advertise names.
	setURLs(cfg, "0.0.0.0", name)
	cfg.InitialCluster = initialCluster()
	return cfg
}

func initialCluster() string {
	var peers []string
	for _, peer := range memberNames {
		peers = append(peers, peer+"=http://"+peer+peerPort)
	}
	return strings.Join(peers, ",")
}

// command is what an operator would type on a member.
func command(server, name string) sim.Program {
	return sim.Command(server, "--name", name, "--data-dir", "/data", "--log-level", "error", "--initial-cluster", initialCluster(),
		"--listen-peer-urls", "http://0.0.0.0"+peerPort, "--initial-advertise-peer-urls", "http://"+name+peerPort,
		"--listen-client-urls", "http://0.0.0.0"+clientPort, "--advertise-client-urls", "http://"+name+clientPort)
}

func urls(host string) []url.URL { return []url.URL{{Scheme: "http", Host: host}} }
