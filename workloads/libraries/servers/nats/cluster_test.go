//go:build linux

package nats

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/seedsweep/seedsweep/sim"
)

const created = "the stream is created"

const configuration = `
jetstream {
	store_dir: /data
	%s
}
cluster {
	name: test
	port: 6222
	routes: ["nats://a:6222", "nats://b:6222", "nats://c:6222"]
}
`

// start boots the servers, with a further setting for JetStream, and creates a stream.
func start(w *sim.World, version, setting string, create func(context.Context, jetstream.JetStream) error) (servers []*sim.Node) {
	for _, name := range []string{"a", "b", "c"} {
		server := sim.Command("github.com/nats-io/nats-server/v2@"+version, "--name", name, "--config", "/etc/nats.conf")
		servers = append(servers, w.Start(name, server.File("/etc/nats.conf", fmt.Sprintf(configuration, setting))))
	}
	js := dial()
	defer js.Conn().Close()
	sim.Eventually(created, time.Minute, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		return create(ctx, js)
	})
	// The faults are to meet a stream that has long been on the disks.
	time.Sleep(time.Second)
	for _, server := range servers {
		server.Do(syscall.Sync)
	}
	return servers
}

func createStream(ctx context.Context, js jetstream.JetStream) error {
	_, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: name, Replicas: 3})
	return err
}

func createBucket(ctx context.Context, js jetstream.JetStream) error {
	_, err := js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name, Replicas: 3})
	return err
}
