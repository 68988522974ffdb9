package main

import "testing"

// releasedID is the one failure in the corpus of testdata/released.
const releasedID = "4191d2"

func releasedModule(t *testing.T) *module {
	m := newModule(t, "released", "module example.com/released\n\ngo 1.26\n")
	m.edit("disk_test.go", "func mount", "// Every line moves.\nfunc mount")
	return m
}

func TestReleasedRecordMatchesOnlyItsOwnBug(t *testing.T) {
	m := releasedModule(t)
	m.explore(exitFailure, "replay", releasedID, "--corpus", "corpus").has("device 7 is busy", "has changed")
	m.explore(exitOK, "--seeds", "0..50", "--corpus", "corpus", "--allow-known").has(releasedID)
	for _, shard := range []string{"1", "2"} {
		m.explore(exitFailure, "--seeds", "0..50", "--shard", shard+"/2", "--corpus", "shards/"+shard)
	}
	m.explore(exitOK, "corpus", "merge", "shards", "--corpus", "corpus", "--allow-known").has(releasedID)

	report, _ := m.sweep(exitFailure, "--seeds", "0..50", "--corpus", "corpus", "--allow-known", "--env", "SCRUB=1")
	equal(t, "failures", len(report.Tests[0].Failures), 2)
	for _, f := range report.Tests[0].Failures {
		equal(t, f.Message+" has the stored id", f.ID == releasedID, f.Message == "mount: device 7 is busy")
	}
}

func TestReleasedKnownLineHidesOnlyItsOwnBug(t *testing.T) {
	m := releasedModule(t)
	m.explore(exitOK, "corpus", "keep", releasedID, "--corpus", "corpus", "--known", "https://example.com/7")
	m.explore(exitOK, "--seeds", "0..50").has(releasedID+"  expected", "example.com/7")
	m.explore(exitFailure, "--seeds", "0..50", "--env", "SCRUB=1").has(releasedID+"  expected", "  test: scrub")
}

func TestReleasedReproducerOfAFixedBugPasses(t *testing.T) {
	m := releasedModule(t)
	m.explore(exitOK, "corpus", "keep", releasedID, "--corpus", "corpus")
	m.edit("disk_test.go", "== 0", "< 0")
	m.explore(exitOK, "--seeds", "0..50").has("the bug is gone")
}
