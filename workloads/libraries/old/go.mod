module github.com/seedsweep/seedsweep/workloads/libraries/old

go 1.26.0

require (
	github.com/seedsweep/seedsweep v0.0.0
	github.com/seedsweep/seedsweep/workloads/libraries v0.0.0
	google.golang.org/grpc v1.85.0
)

require (
	github.com/anishathalye/porcupine v0.1.4 // indirect
	github.com/armon/go-metrics v0.4.1 // indirect
	github.com/fatih/color v1.13.0 // indirect
	github.com/golang/snappy v0.0.4 // indirect
	github.com/hashicorp/go-hclog v1.6.2 // indirect
	github.com/hashicorp/go-immutable-radix v1.0.0 // indirect
	github.com/hashicorp/go-msgpack/v2 v2.1.2 // indirect
	github.com/hashicorp/golang-lru v0.5.0 // indirect
	github.com/hashicorp/raft v1.7.3 // indirect
	github.com/klauspost/compress v1.20.5 // indirect
	github.com/mattn/go-colorable v0.1.13 // indirect
	github.com/mattn/go-isatty v0.0.17 // indirect
	github.com/spf13/pflag v1.0.10 // indirect
	github.com/syndtr/goleveldb v1.0.1-0.20220721030215-126854af5e6d // indirect
	github.com/tidwall/btree v1.4.2 // indirect
	github.com/tidwall/buntdb v1.3.2 // indirect
	github.com/tidwall/gjson v1.14.3 // indirect
	github.com/tidwall/grect v0.1.4 // indirect
	github.com/tidwall/match v1.1.1 // indirect
	github.com/tidwall/pretty v1.2.0 // indirect
	github.com/tidwall/rtree v0.0.0-20180113144539-6cd427091e0e // indirect
	github.com/tidwall/tinyqueue v0.1.1 // indirect
	go.uber.org/multierr v1.11.0 // indirect
	go.uber.org/zap v1.28.0 // indirect
	golang.org/x/net v0.60.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/term v0.48.0 // indirect
	golang.org/x/text v0.42.0 // indirect
	google.golang.org/genproto/googleapis/rpc v0.0.0-20260817212433-ac3dfec99bb1 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)

replace (
	github.com/seedsweep/seedsweep => ../../..
	github.com/seedsweep/seedsweep/workloads/libraries => ..
)

// Requirements would not do: the modules above require newer versions, and the newest requirement wins.
replace (
	github.com/hashicorp/raft => github.com/hashicorp/raft v1.6.0
	github.com/syndtr/goleveldb => github.com/syndtr/goleveldb v1.0.0
	github.com/tidwall/btree => github.com/tidwall/btree v0.0.0-20191029221954-400434d76274
	github.com/tidwall/buntdb => github.com/tidwall/buntdb v1.1.2
	golang.org/x/sync => golang.org/x/sync v0.0.0-20190911185100-cd5d95a43a6e
)

// grpc-go, and the versions that it was released with.
replace (
	golang.org/x/net => golang.org/x/net v0.28.0
	golang.org/x/text => golang.org/x/text v0.17.0
	google.golang.org/genproto/googleapis/rpc => google.golang.org/genproto/googleapis/rpc v0.0.0-20240814211410-ddb44dafa142
	google.golang.org/grpc => google.golang.org/grpc v1.67.1
	google.golang.org/protobuf => google.golang.org/protobuf v1.34.2
)
