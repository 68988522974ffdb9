package main

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// idsOf returns the ids of each test's failures, in order.
func idsOf(report sweepJSON) map[string][]string {
	ids := map[string][]string{}
	for _, test := range report.Tests {
		ids[test.Test] = nil
		for _, f := range test.Failures {
			ids[test.Test] = append(ids[test.Test], f.ID)
		}
		slices.Sort(ids[test.Test])
	}
	return ids
}

func TestEachBugHasOneLastingID(t *testing.T) {
	m := moduleThatRequiresUs(t, "ids")
	args := []string{"--seeds", "0..200", "--no-shrink", "--timeout", "1m", "--run", "^Test(One|Two)"}
	report, out := m.sweep(exitFailure, args...)
	out.lacks("nondeterminism")
	ids := idsOf(report)
	equal(t, "tests", len(ids), 21)
	for test, found := range ids {
		want := 1
		if strings.HasPrefix(test, "TestTwo") {
			want = 2
		}
		equal(t, "failures of "+test, len(found), want)
	}

	m.explore(exitOK, "build", "-o", "sweeper", ".")
	edited := strings.NewReplacer(
		"(t *testing.T) {\n", "(t *testing.T) {\n\t// A comment.\n\tfunc() { t.Log(\"a closure\") }()\n",
		"\terr = flush()\n", "\terr = flush()\n\tt.Log(\"between\")\n",
		"{\n\t\tt.Fatal(err)\n\t}", "{ t.Fatal(err) }",
		"must(flush())", "must(\nflush(),\n)",
	).Replace(m.read("ids_test.go"))
	m.write("ids_test.go", strings.ReplaceAll(edited, "\n", "\r\n"))
	report, _ = m.sweep(exitFailure, args...)
	if !maps.EqualFunc(idsOf(report), ids, slices.Equal) {
		t.Errorf("after edits that change no bug:\ngot  %v\nwant %v", idsOf(report), ids)
	}

	path := filepath.Join(t.TempDir(), "report.json")
	m.run(exitFailure, "./sweeper", append(args, "--json", path)...)
	bundled := idsOf(m.readJSON(path))
	if !maps.EqualFunc(bundled, ids, slices.Equal) {
		t.Errorf("in a bundle:\ngot  %v\nwant %v", bundled, ids)
	}
}

func TestLeaksAndRacesOfOneFunctionHaveTheirOwnIDs(t *testing.T) {
	m := moduleThatRequiresUs(t, "ids")
	for test, flag := range map[string]string{"TestLeaks": "--leaks", "TestRaces": "--race"} {
		report, _ := m.sweep(exitFailure, "--seeds", "0..20", "--no-shrink", "--run", test, flag)
		equal(t, "failures of "+test, len(idsOf(report)[test]), 2)
	}
}
