package cause

import (
	"strings"
	"testing"

	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause/site"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

const source = `package kv

func TestKV(t *testing.T) {
	t.Errorf("once %d", 1) // unique
	t.Fatal("also once")   // literal
	t.Errorf("twice")      // repeated
	t.Errorf("twice")
	t.Fatal(err)           // unnamed
	helper(t)              // caller
	t.Error(name, "late")  // late
	_ = fmt.Errorf("once %d", 1)
}

func helper(t *testing.T) {
	t.Helper()
	t.Errorf("helped") // helper
}
`

func withSource(text string) Code {
	c := code
	c.Sites = site.NewIndex(func(string) site.Table { return site.Parse([]byte(text)) })
	return c
}

// at returns the frame of the line of source that has the comment.
func at(function, comment string) model.Frame {
	before, _, _ := strings.Cut(source, "// "+comment)
	return model.Frame{Function: function, File: "kv/kv_test.go", Line: strings.Count(before, "\n") + 1}
}

func failureAt(kind model.Kind, name string, frames ...model.Frame) model.Failure {
	return failure(kind, name, model.Stack{Frames: frames})
}

func TestIDIsCoarseWhereASiteAddsNothing(t *testing.T) {
	c := withSource(source)
	unnamed := at("kv.TestKV", "unnamed")
	for name, test := range map[string]struct {
		failure model.Failure
		coarse  bool
	}{
		"an assertion":           {failureAt(model.Assertion, "a", unnamed), true},
		"an invariant":           {failureAt(model.Invariant, "a", unnamed), true},
		"a task":                 {failureAt(model.Panic, "a", unnamed), true},
		"a bound":                {failureAt(model.Timeout, "", unnamed), true},
		"a format of its own":    {failureAt(model.TestFailed, "once %d", at("kv.TestKV", "unique")), true},
		"a literal":              {failureAt(model.TestFailed, "also once", at("kv.TestKV", "literal")), true},
		"a repeated format":      {failureAt(model.TestFailed, "twice", at("kv.TestKV", "repeated")), false},
		"a literal after a name": {failureAt(model.TestFailed, "a name", at("kv.TestKV", "late")), false},
		"no format":              {failureAt(model.TestFailed, "", unnamed), false},
		"a helper's format":      {failureAt(model.TestFailed, "helped", at("kv.helper", "helper"), at("kv.TestKV", "caller")), false},
		"a panic":                {failureAt(model.Panic, "", unnamed), false},
	} {
		coarse := c.ID("TestKV", test.failure) == c.CoarseID("TestKV", test.failure)
		if coarse != test.coarse {
			t.Errorf("%s: its id is the coarse one: %v", name, coarse)
		}
	}
}

func TestCoarseIDIsWhatWasStored(t *testing.T) {
	got := withSource(source).CoarseID("TestKV", failureAt(model.Panic, "", at("kv.TestKV.func2", "unnamed")))
	if got != "ea4bcf" {
		t.Errorf("got %s", got)
	}
}

func TestRepeatsReadsNoSource(t *testing.T) {
	c := code
	c.Sites = site.NewIndex(func(file string) site.Table {
		t.Errorf("read %s", file)
		return nil
	})
	run := wire.Result{Failures: []model.Failure{failureAt(model.Panic, "", at("kv.TestKV", "unnamed"))}}
	if !c.Repeats(run, run) {
		t.Error("a run differs from itself")
	}
}
