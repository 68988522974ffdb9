// Package stores runs workloads.Register on embedded key-value stores: acknowledged writes survive, and the
// store reopens. Each folder below it adapts one unmodified library.
package stores

// A Store is an open key-value store. A write that returns nil is acknowledged, so an adapter asks its
// library for the most durable writes that it offers.
type Store interface {
	Put(key, value string) error
	Delete(key string) error
	// Get returns "" for a key that is absent.
	Get(key string) (string, error)
	Close() error
}

// A Compactor is a Store that can be told to rewrite its files.
type Compactor interface {
	Compact() error
}

// An Opener opens the store in a directory that exists, and creates the store if it is not there.
type Opener func(dir string) (Store, error)
