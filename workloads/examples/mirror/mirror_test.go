// Package mirror tests an unmodified program, whose three copies run as nodes.
package mirror

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

var names = []string{"a", "b", "c"}

func TestMirror(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		for _, name := range names {
			w.Start(name, sim.Command("./server", "-id", name, "-peers", "a,b,c"))
		}
		w.Chaos()
		workloads.Set(w, connect, workloads.Operations(30))
	}, explorer.Seeds(30))
}

// TestLazySync finds the planted bug. A server that kept its package variables through a crash would hide it.
func TestLazySync(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		for _, name := range names {
			w.Start(name, sim.Command("./server", "-id", name, "-peers", "a,b,c", "-lazy"))
		}
		w.Chaos()
		workloads.Set(w, connect, workloads.Operations(30))
	}, explorer.Seeds(30), explorer.Expect(workloads.ElementsSurvive))
}

// A client adds items through one server.
type client struct{ server string }

func connect(number int) workloads.SetClient { return client{names[number%len(names)]} }

func (c client) Add(ctx context.Context, item string) error {
	_, err := call(ctx, http.MethodPut, c.server+"/"+item)
	return err
}

// Read returns the items that every server has, since an addition that failed may have reached only some.
func (client) Read(ctx context.Context) (items []string, _ error) {
	copies := map[string]int{}
	for _, name := range names {
		listed, err := call(ctx, http.MethodGet, name)
		if err != nil {
			return nil, err
		}
		for item := range strings.FieldsSeq(listed) {
			copies[item]++
			if copies[item] == len(names) {
				items = append(items, item)
			}
		}
	}
	return items, nil
}

func call(ctx context.Context, method, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+address, nil)
	if err != nil {
		return "", err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return "", errors.New(reply.Status)
	}
	body, err := io.ReadAll(reply.Body)
	return string(body), err
}
