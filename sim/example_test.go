package sim_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// Checks and goals may stay in production code, where they do nothing.
func ExampleAlways() {
	batch := 100
	if sim.Buggify("tiny batches") {
		batch = 1
	}
	sim.Always(batch > 0, "a batch has room", "batch", batch)
	sim.Sometimes(batch == 1, "a batch was tiny")
	fmt.Println(batch)
	// Output: 100
}

// A workload needs a test to run in, so this example has no output of its own.
func ExampleWorld() {
	_ = func(t *testing.T) {
		explorer.Test(t, func(w *sim.World) {
			w.Node("web", func(context.Context) { _ = http.ListenAndServe(":80", http.NotFoundHandler()) })
			client := &http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
			get := func() error {
				reply, err := client.Get("http://web/")
				if err == nil {
					err = reply.Body.Close()
				}
				return err
			}
			w.Chaos(sim.Crashes)
			w.Repeat(20, map[string]func(){"get": func() { sim.Sometimes(get() != nil, "a request failed") }})
			w.Calm()
			sim.Always(get() == nil, "the server is back")
		})
	}
}

// Buggify sends some runs down a rare path. Outside a simulation it is always false.
func ExampleBuggify() {
	timeout := 5 * time.Second
	if sim.Buggify("impatient client") {
		timeout = time.Millisecond
	}
	fmt.Println(timeout)
	// Output: 5s
}

// A node's disk outlasts a crash, and its function is called again when it restarts.
func ExampleNode_Crash() {
	_ = func(t *testing.T) {
		explorer.Test(t, func(w *sim.World) {
			boots := 0
			node := w.Node("server", func(ctx context.Context) {
				boots++
				<-ctx.Done()
			})
			node.Crash()
			node.Restart()
			sim.Always(boots == 2, "the server boots again")
		})
	}
}
