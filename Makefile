# The modules that hold code. .ci/tools only pins the linters.
MODULES := . internal/conformance workloads/libraries workloads/libraries/old
# These take minutes to build, and are only linted unless asked for.
ETCD := workloads/libraries/etcd
SERVERS := workloads/libraries/servers
# So is this, whose many small sweeps would slow "make test".
EMBEDDED := workloads/libraries/embedded
PLATFORMS := linux/arm64 darwin/arm64 windows/amd64
# Tests that nobody here wrote, and that must raise no alarm.
HEALTHY := golang.org/x/sync/errgroup golang.org/x/sync/semaphore golang.org/x/sync/singleflight context database/sql
# Those of yamux's tests that open no file. Some of the others take minutes.
YAMUX_TESTS := ^Test(Const|EncodeDecode|Min|Async.*|.*_Timeout|Session_(WindowUpdateWriteDuringRead|PingOfDeath|ConnectionWriteTimeout))$$
# Go files that are added to the standard library. Their names hide them from gofmt.
HOOKS := $(wildcard internal/overlay/hooks/*.go.txt)
# The go command's patterns leave testdata out. These three compile only in a module that a test makes, or not at all.
BROKEN_TESTDATA := $(addprefix ./cmd/explore/testdata/,ids search/sdk workloads/ordinary)
TESTDATA = $(filter-out $(BROKEN_TESTDATA),$(shell find ./cmd ./explorer -path '*/testdata/*.go' -exec dirname {} + | sort -u))
# These follow the whole manual, do tens of thousands of runs, or build a module again and again. They take as long as all the others together.
LONG_TESTS := ManualExamples InconclusiveReproducerDoesNotPass KilledSweepResumes Replay InitWritesAWorkloadThatRuns \
	ProgramsThatCannotBeBuilt ProgramsFailureIsShrunkKeptAndFixed ProgramsUnderGoTest ProgramsAreBundled \
	GoTestFlagsReachTheSimulation GoTestCacheSeesWhatOnlyTheSimulationReads EachBugHasOneLastingID \
	ReleasedReproducerOfAFixedBugPasses NoKeptReproducerIsLeftOut ReproducerOutlivesEditsThatFixNothing
LONG_PATTERN := ^Test($(shell echo $(LONG_TESTS) | tr " " "|"))$$

SOAK_RUNS ?= 100000
HEALTHY_SEEDS ?= 0..200
RACE_SEEDS ?= 0..100
RACE_MODULES ?= workloads/libraries
HEAVY_SEEDS ?= 0..10
CHAOS_SEEDS ?= 0..10000
SYSTEMS_SEEDS ?= 0..1000
YAMUX_SEEDS ?= 0..100
FUZZ_TIME ?= 30s
ARCH_RUNS ?= 300
NEWEST_TESTS ?= ./...
# Flags for explorer/internal/bench/bugs. Give BUGS= to leave out the bugs that are set aside.
BUGS ?= -set-aside

# $(call each,COMMAND) runs COMMAND in every module.
each = for module in $(MODULES); do (cd $$module && $(1)) || exit 1; done

.PHONY: test test-long test-race lint vet-tagged cross cross-overlay canary healthy healthy-modules real-disks real-bugs race systems heavy soak fuzz bench bench-shrink bench-reproducers bench-search dist newest laptops architectures sdks kubernetes

# The tests start the go command a thousand times, and it spends a third of its time on garbage that it need not collect.
test test-long: export GOGC = 400

# The test cache cannot see what goes into the binaries that tests build.
test:
	$(call each,go test -count=1 -timeout 30m -skip '$(LONG_PATTERN)' ./...)

test-long:
	go test -count=1 -timeout 30m -run '$(LONG_PATTERN)' ./cmd/explore

# The driver's unit tests, under the race detector.
test-race:
	go test -race -count=1 $$(go list ./explorer/internal/... | grep -Ev '/(enginetest|bench)(/|$$)') ./corpus ./shrink

lint:
	@unformatted=$$(gofmt -l . $(HOOKS)) && test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	$(call each,go vet ./... && go vet -tags seedsweep ./...)
	staticcheck=$$(go -C .ci/tools tool -n staticcheck) && $(call each,"$$staticcheck" ./... && "$$staticcheck" -tags seedsweep ./...)
	staticcheck=$$(go -C .ci/tools tool -n staticcheck) && for module in $(ETCD) $(SERVERS) $(EMBEDDED); do (cd $$module && go vet ./... && "$$staticcheck" ./...) || exit 1; done
	actionlint=$$(go -C .ci/tools tool -n actionlint) && "$$actionlint" .github/workflows/*.yml

# The files behind the build tags that lint and cross do not set.
vet-tagged:
	go vet -tags seedsweep,special $(TESTDATA)
	cd $(ETCD) && go vet -modfile v3.5.4.mod -tags etcd35 ./... && go vet -modfile v3.6.8.mod -tags etcd36 ./...
	cd $(EMBEDDED) && go vet -tags real ./...
	cd workloads/libraries && go vet -tags real ./internal/stores/...

cross:
	for platform in $(PLATFORMS); do \
		export GOOS=$${platform%/*} GOARCH=$${platform#*/}; \
		$(call each,go build ./... && go vet ./...); \
	done

# The hooks compile only as part of the standard library, so this builds test binaries with them.
cross-overlay:
	go test -count=1 ./internal/overlay -run TestCompiles -arch arm64

# A sweep that does not find the canary's bug could not find a real one. Status 1 is a failure that was found.
canary:
	temp=$$(mktemp -d) && trap 'rm -rf "$$temp"' EXIT && go build -o "$$temp/explore" ./cmd/explore && \
		{ "$$temp/explore" --seeds 0..1000 --run TestCanary --env CANARY=live --fail-fast --no-shrink --corpus "$$temp/corpus" \
			./workloads/examples/replication; test $$? = 1; } && \
		grep -rq 'the history is linearizable' "$$temp/corpus/failures" || { echo "the sweep did not find the canary's bug"; exit 1; }

healthy:
	corpus=$$(mktemp -d) && trap 'rm -rf "$$corpus"' EXIT && \
		go run ./cmd/explore --seeds $(HEALTHY_SEEDS) --corpus "$$corpus" $(HEALTHY)

# The own tests of the modules in internal/healthy/modules.txt.
healthy-modules:
	temp=$$(mktemp -d) && trap 'rm -rf "$$temp"' EXIT && go build -o "$$temp/explore" ./cmd/explore && \
		go run ./internal/healthy -explore "$$temp/explore"

# This needs root, loop devices, and the mkfs of each file system. The tests wait side by side for write-back.
real-disks:
	go -C internal/conformance test -count=1 -timeout 30m ./disks -parallel 21 -file-systems ext4,xfs,btrfs

# Plain tests of other people's bugs, without the simulation. Each fails while its bug is there. Two need root and mkfs.
real-bugs:
	-go -C $(EMBEDDED) test -count=1 -tags real -run TestReal ./ants ./diskv ./pogreb ./wal
	-go -C workloads/libraries/internal/stores test -count=1 -tags real -run TestReal ./buntdb ./goleveldb

# None of these has a data race, so the detector must find none.
race:
	temp=$$(mktemp -d) && trap 'rm -rf "$$temp"' EXIT && go build -o "$$temp/explore" ./cmd/explore && \
		explore() { "$$temp/explore" --race --seeds $(RACE_SEEDS) --no-shrink --corpus "$$temp/corpus" "$$@"; } && \
		explore ./workloads/... && \
		explore $(HEALTHY) && \
		for module in $(RACE_MODULES); do (cd $$module && explore ./...) || exit 1; done

# The sweeps behind docs/results.md for etcd, NATS, SQLite, grpc-go and the small libraries, which take minutes to build.
heavy:
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && go build -o "$$scratch/explore" ./cmd/explore && \
		explore() { "$$scratch/explore" --seeds $(HEAVY_SEEDS) --verify --no-shrink --corpus "$$scratch/corpus" "$$@"; } && \
		(cd $(ETCD) && explore .) && \
		(cd $(ETCD) && export GOFLAGS=-modfile=v3.5.4.mod && explore --tags etcd35 ./oldetcd) && \
		(cd $(SERVERS) && explore ./...) && \
		(cd $(EMBEDDED) && explore ./...) && \
		(cd workloads/libraries/old && explore ./oldgrpc)

# The sweeps behind docs/results.md for the examples and the network libraries.
systems:
	temp=$$(mktemp -d) && trap 'rm -rf "$$temp"' EXIT && go build -o "$$temp/explore" ./cmd/explore && \
		explore() { "$$temp/explore" --no-shrink --corpus "$$temp/corpus" "$$@"; } && \
		explore --seeds $(CHAOS_SEEDS) ./workloads/... && \
		cd workloads/libraries/internal/systems && \
		explore --seeds $(SYSTEMS_SEEDS) --verify ./... && \
		explore --seeds $(YAMUX_SEEDS) --run '$(YAMUX_TESTS)' github.com/hashicorp/yamux

soak:
	go run ./internal/soak -runs $(SOAK_RUNS)

# The soak, but the second sweep is for the other architecture. It needs qemu-user-static.
architectures:
	go run ./internal/soak -runs $(ARCH_RUNS) -emulate

# The runner's slow tests. They need podman, qemu-user-static, gcc and dlv.
laptops:
	go test -count=1 -timeout 30m -v ./cmd/explore -run TestLaptop -slow

# Every published version of antithesis-sdk-go.
sdks:
	go test -count=1 -timeout 30m -v ./cmd/explore -run TestAntithesis -slow

# go.mod names old versions, and users may have any. This tests a copy of the last commit with the latest.
newest:
	temp=$$(mktemp -d) && trap 'rm -rf "$$temp"' EXIT && git archive HEAD | tar -x -C "$$temp" && cd "$$temp" && \
		go get -t -u ./... && go mod tidy && go -C workloads/libraries/old mod tidy && go vet ./... && go test -timeout 30m $(NEWEST_TESTS)

kubernetes:
	deploy/check.sh

fuzz:
	for target in FuzzParseRecipe FuzzParseReproducer FuzzNamesSurvive; do \
		go test ./corpus -run '^$$' -fuzz $$target -fuzztime $(FUZZ_TIME) || exit 1; \
	done

bench-shrink:
	go run ./explorer/internal/bench/shrink

bench-reproducers:
	sh explorer/internal/bench/reproducers.sh

bench-search:
	go run ./explorer/internal/bench/search
	go test ./explorer/internal/search -run '^$$' -bench Caves
	go run ./explorer/internal/bench/kernels
	go run ./explorer/internal/bench/bugs $(BUGS)

# Each archive has explore, and the source for a go.mod to point to.
dist:
	for arch in amd64 arm64; do \
		name=seedsweep-linux-$$arch && rm -rf dist/$$name && mkdir -p dist/$$name/source && \
		git archive HEAD | tar -x -C dist/$$name/source && \
		CGO_ENABLED=0 GOOS=linux GOARCH=$$arch go build -trimpath -o dist/$$name/explore ./cmd/explore && \
		tar -czf dist/$$name.tar.gz -C dist $$name && rm -rf dist/$$name || exit 1; \
	done

bench:
	go run ./explorer/internal/bench/speed
