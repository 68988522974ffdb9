// Package sqlite cuts the power of an HTTP service on each of two SQLite drivers.
package sqlite

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

const intact = "the database is intact"

func TestMattn(t *testing.T)   { settings(t, "./mattn") }
func TestModernc(t *testing.T) { settings(t, "./modernc") }

// settings has a workload for each pair of journal_mode and synchronous. README.md explains the failures.
func settings(t *testing.T, program string) {
	test := func(journal, synchronous string, options ...explorer.Option) {
		t.Run(journal+"-"+synchronous, func(t *testing.T) {
			explorer.Test(t, powerLoss(program, journal, synchronous), options...)
		})
	}
	test("WAL", "FULL")
	test("TRUNCATE", "FULL")
	test("DELETE", "EXTRA")

	lost := explorer.Expect(workloads.ElementsSurvive)
	corrupt := []explorer.Option{lost, explorer.Expect(intact), explorer.Expect(workloads.Recovers), explorer.Expect("exited with status 1")}
	test("DELETE", "FULL", lost)
	test("WAL", "OFF", lost)
	test("DELETE", "OFF", corrupt...)
}

// powerLoss has clients add and list notes while the service's power fails.
func powerLoss(program, journal, synchronous string) func(*sim.World) {
	return func(w *sim.World) {
		start(w, program, journal, synchronous)
		w.Chaos(sim.Crashes)
		workloads.Set(w, func(int) workloads.SetClient { return notes{} }, workloads.Operations(60))
		verdict, err := call(context.Background(), "GET", "/integrity")
		sim.Always(verdict == "ok", intact, verdict, err)
	}
}

// TestTransactions has every default fault.
func TestTransactions(t *testing.T) {
	for _, driver := range []string{"mattn", "modernc"} {
		t.Run(driver, func(t *testing.T) {
			explorer.Test(t, func(w *sim.World) {
				start(w, "./"+driver, "WAL", "FULL")
				w.Chaos()
				workloads.Transactions(w, workloads.StrictSerializable, func(int) workloads.Store { return store{} })
			})
		})
	}
}

func start(w *sim.World, program, journal, synchronous string) {
	w.Start("db", sim.Command(program, "-db", "/tmp/notes.db", "-journal", journal, "-synchronous", synchronous))
}

type notes struct{}

func (notes) Add(ctx context.Context, name string) error {
	_, err := call(ctx, "PUT", "/notes/"+name)
	return err
}

func (notes) Read(ctx context.Context) ([]string, error) {
	names, err := call(ctx, "GET", "/notes")
	return strings.Fields(names), err
}

type store struct{}

func (store) Transact(ctx context.Context, body func(workloads.KV) error) error {
	path, err := call(ctx, "POST", "/transactions")
	if err != nil {
		return err
	}
	if err := body(transaction(path)); err != nil {
		_, _ = call(ctx, "DELETE", path) // or else it times out
		return err
	}
	_, err = call(ctx, "POST", path)
	return err
}

// A transaction is its path.
type transaction string

func (t transaction) Get(ctx context.Context, key string) (string, error) {
	return call(ctx, "GET", string(t)+"/"+key)
}

func (t transaction) Put(ctx context.Context, key, value string) error {
	_, err := call(ctx, "PUT", string(t)+"/"+key+"?value="+url.QueryEscape(value))
	return err
}

// call returns the body of the service's answer. After an error, the request may or may not have taken effect.
func call(ctx context.Context, method, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://db"+path, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}
