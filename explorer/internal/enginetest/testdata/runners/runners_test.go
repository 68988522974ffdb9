// Tests that run tests.
package runners

import (
	"testing"
	"time"
)

func all(_, _ string) (bool, error) { return true, nil }

func TestInnerTestsRunAndAreTheirOwn(t *testing.T) {
	ran := 0
	ok := testing.RunTests(all, []testing.InternalTest{
		{Name: "Fails", F: func(t *testing.T) {
			t.Run("sub", func(t *testing.T) {
				ran++
				t.Error("inner")
			})
		}},
		{Name: t.Name(), F: func(t *testing.T) {
			ran++
			t.Skip("inner")
		}},
	})
	if ok || ran != 2 {
		t.Errorf("ok is %v after %d tests", ok, ran)
	}
}

func TestInnerExamplesAreTheirOwn(t *testing.T) {
	if testing.RunExamples(all, []testing.InternalExample{{Name: "Inner", F: func() {}, Output: "something"}}) {
		t.Error("the example passed")
	}
}

// want test outer
func TestFailureAfterInnerTests(t *testing.T) {
	testing.RunTests(all, nil)
	t.Run("sub", func(t *testing.T) { t.Error("outer") })
}

// want test without a message
func TestFailInCleanup(t *testing.T) { t.Cleanup(t.Fail) }

// want test after the skip
func TestFailureAfterASkip(t *testing.T) {
	t.Cleanup(func() { t.Error("after the skip") })
	t.Skip()
}

// want test too late
func TestFailureAfterASubtestEnded(t *testing.T) {
	t.Run("sub", func(t *testing.T) { time.AfterFunc(time.Second, func() { t.Error("too late") }) })
	time.Sleep(time.Minute)
}
