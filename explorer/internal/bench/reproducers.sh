#!/bin/sh
# Finds and shrinks the libraries' bugs afresh, and prints each reproducer's steps and its rate under fresh noise.
# It works on a copy without the kept reproducers, which a sweep would prefer. An argument picks rows by a regexp.
# The costly systems get only the first seed that fails, from docs/results.md.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
go build -o "$scratch/explore" ./cmd/explore
git ls-files -z | grep -zv /testdata/seedsweep/ | xargs -0 cp --parents -t "$scratch"

grep -E "${1:-.}" <<'ROWS' |
internal/stores - 0..20 --run TestInterruptedCreation|TestUnsyncedCreation ./bbolt
internal/stores - 370,971 --run TestFailedSyncThenPowerLoss ./bbolt
internal/stores - 729 --run TestKillThenPowerLoss ./bbolt
internal/stores - 0..60 --run TestUnsyncedNames|TestInterruptedCreation|TestDiskErrors ./goleveldb
internal/stores - 0..130 --run TestShrink|TestTornWrite|TestUnsyncedCreation|TestDiskErrors ./buntdb
internal/stores - 0..2 --run TestEmptyLog ./badger
old - 0..50 --run TestRaft|TestGoleveldb|TestBuntdb ./oldstores
old - 0..50 ./semaphore2019
old - 2 --run Test/ClientCloseReturnsEarlyWhenGoAwayWriteHangs google.golang.org/grpc/internal/transport
embedded - 0..40 --run TestTuneAtOnce|TestCache|TestKills|TestCloseThenPowerLoss|TestDiskFull|TestReaders ./ants ./diskv ./pogreb ./wal
embedded - 21 --run TestUnsynced ./badger
embedded old.mod 0..10 --run TestNoFreelistSync|TestSmallCache|TestCapacity|TestPanics|TestTune$|TestRelease ./ants ./bbolt ./diskv
internal/systems - 67,195 --run TestPartitionsAndStalls ./raft
internal/systems - 3,15 --run TestTransfers$ ./raft
internal/systems - 65,132,376 --run TestSnapshots ./raft
internal/systems - 108 --run TestHalfCloseSessionShutdown github.com/hashicorp/yamux
etcd - 7 --run TestTornLog .
etcd - 0 --run TestLeasesUnderPauses .
etcd - 9,21 --run TestSnapshots$ .
servers - 10 --run TestPowerLoss ./nats
servers - 27 --run TestCorruption ./nats
servers - 0 --run TestLostStream ./nats
etcd v3.5.2.mod 0 --guided 120 --tags etcd35 --run TestBusyWriters .
etcd v3.5.4.mod 20 --tags etcd35 ./oldetcd
etcd v3.5.5.mod 1 --tags etcd35 --run TestWatches .
etcd v3.5.5.mod 10 --tags etcd35 --run TestDefragment .
etcd v3.5.5.mod 0 --tags etcd35 --run TestCompact .
etcd v3.6.8.mod 347 --tags etcd36 --run TestSlowLinks .
ROWS
while read -r folder modfile seeds arguments; do
	[ "$modfile" = - ] && flags= || flags=-modfile=$modfile
	echo "$folder $arguments"
	# shellcheck disable=SC2086 # the arguments are several words
	(cd "$scratch/workloads/libraries/$folder" && GOFLAGS=$flags "$scratch/explore" --seeds "$seeds" -v --corpus "${CORPUS:-$scratch/corpus}" $arguments </dev/null) |
		sed -n 's|^ *reproducer (\(.*\)): .*/\([^/]*/[^/]*\)\.repro$|    \2: \1|p'
done
