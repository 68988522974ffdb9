package main

import (
	"encoding/json"
	"testing"
)

func TestCompare(t *testing.T) {
	const (
		passed  = `{"test": "A", "runs": 5, "digest": "11"}`
		flaky   = `{"test": "A", "runs": 5, "digest": "11", "failures": [{"kind": "nondeterminism"}]}`
		unknown = `{"test": "A", "runs": 5}`
	)
	parse := func(tests string) (r report) {
		if err := json.Unmarshal([]byte(`{"tests": [`+tests+`]}`), &r); err != nil {
			t.Fatal(err)
		}
		return r
	}
	for _, c := range []struct {
		first, second string
		want          int
	}{
		{passed, passed, 0},
		{passed, `{"test": "A", "runs": 5, "digest": "12"}`, 1},
		{passed, "", 1},
		{flaky, flaky, 1},
		{unknown, unknown, 1},
	} {
		if got := compare(parse(c.first), parse(c.second)); len(got) != c.want {
			t.Errorf("%s and %s: got %q", c.first, c.second, got)
		}
	}
}
