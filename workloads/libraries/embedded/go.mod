module github.com/seedsweep/seedsweep/workloads/libraries/embedded

go 1.26.0

require (
	github.com/akrylysov/pogreb v0.10.2
	github.com/alicebob/miniredis/v2 v2.40.0
	github.com/dgraph-io/badger/v4 v4.9.6
	github.com/go-redsync/redsync/v4 v4.18.1
	github.com/hashicorp/go-memdb v1.3.5
	github.com/panjf2000/ants/v2 v2.12.1
	github.com/peterbourgon/diskv/v3 v3.0.1
	github.com/redis/go-redis/v9 v9.23.0
	github.com/seedsweep/seedsweep v0.0.0
	github.com/tidwall/wal v1.2.1
	go.etcd.io/bbolt v1.5.1
)

require (
	github.com/anishathalye/porcupine v0.1.4 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/dgraph-io/ristretto/v2 v2.2.0 // indirect
	github.com/dustin/go-humanize v1.0.1 // indirect
	github.com/go-logr/logr v1.4.3 // indirect
	github.com/go-logr/stdr v1.2.2 // indirect
	github.com/google/btree v1.0.0 // indirect
	github.com/google/flatbuffers v25.2.10+incompatible // indirect
	github.com/hashicorp/go-immutable-radix v1.3.1 // indirect
	github.com/hashicorp/golang-lru v0.5.4 // indirect
	github.com/klauspost/compress v1.18.0 // indirect
	github.com/spf13/pflag v1.0.10 // indirect
	github.com/tidwall/gjson v1.10.2 // indirect
	github.com/tidwall/match v1.1.1 // indirect
	github.com/tidwall/pretty v1.2.0 // indirect
	github.com/tidwall/tinylru v1.1.0 // indirect
	github.com/yuin/gopher-lua v1.1.1 // indirect
	go.opentelemetry.io/auto/sdk v1.2.1 // indirect
	go.opentelemetry.io/otel v1.41.0 // indirect
	go.opentelemetry.io/otel/metric v1.41.0 // indirect
	go.opentelemetry.io/otel/trace v1.41.0 // indirect
	go.uber.org/atomic v1.12.0 // indirect
	go.uber.org/multierr v1.6.0 // indirect
	go.uber.org/zap v1.21.0 // indirect
	golang.org/x/sync v0.24.0 // indirect
	golang.org/x/sys v0.48.0 // indirect
	golang.org/x/term v0.1.0 // indirect
	google.golang.org/protobuf v1.36.7 // indirect
)

replace github.com/seedsweep/seedsweep => ../../..
