package host

import (
	"context"
	"hash/crc32"
	"strings"

	"github.com/seedsweep/seedsweep/workloads"
)

// maxPadding lets a value span several pages, so that its write can be torn.
const maxPadding = 10_000

// Pad lengthens one of a workload's values, which are only a few bytes long.
func Pad(value string) []byte {
	return []byte(value + strings.Repeat(".", int(crc32.ChecksumIEEE([]byte(value))%maxPadding)))
}

// Trim undoes [Pad]. Of damaged bytes it makes a value that nobody has written.
func Trim(stored []byte) string {
	value, _, _ := strings.Cut(string(stored), ".")
	if string(Pad(value)) != string(stored) {
		return "damaged:" + string(stored)
	}
	return value
}

// Bytes is a [workloads.KV] that pads its values. Load returns nothing for a key that is absent.
type Bytes struct {
	Load  func(key []byte) ([]byte, error)
	Store func(key, value []byte) error
}

func (b Bytes) Get(_ context.Context, key string) (string, error) {
	stored, err := b.Load([]byte(key))
	return Trim(stored), err
}

func (b Bytes) Put(_ context.Context, key, value string) error {
	return b.Store([]byte(key), Pad(value))
}

// KV returns the connect function for [workloads.Register].
func (h *Host[DB]) KV(adapt func(DB) Bytes) func(int) workloads.KV {
	remote := Bytes{
		Load: func(key []byte) (value []byte, _ error) {
			err := h.Do(func(db DB) (err error) {
				value, err = adapt(db).Load(key)
				return err
			})
			return value, err
		},
		Store: func(key, value []byte) error {
			return h.Do(func(db DB) error { return adapt(db).Store(key, value) })
		},
	}
	return func(int) workloads.KV { return remote }
}

// A Body is what a transaction does.
type Body = func(workloads.KV) error

type transactor func(Body) error

func (t transactor) Transact(_ context.Context, body Body) error { return t(body) }

// Store returns the connect function for [workloads.Transactions].
func (h *Host[DB]) Store(transact func(DB, Body) error) func(int) workloads.Store {
	remote := transactor(func(body Body) error { return h.Do(func(db DB) error { return transact(db, body) }) })
	return func(int) workloads.Store { return remote }
}
