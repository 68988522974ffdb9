package twice

import (
	"os"
	"testing"
	"time"
)

var (
	round  int
	status int
)

// TestMain runs the tests twice, and ignores how they did.
func TestMain(m *testing.M) {
	for round = 1; round <= 2; round++ {
		m.Run()
	}
	time.Sleep(time.Minute)
	os.Exit(status)
}

func TestFailsInRoundTwo(t *testing.T) {
	if round == 2 {
		t.Error("round two")
	}
}

func TestSkipsInRoundOne(t *testing.T) {
	if round == 1 {
		t.Skip()
	}
}

func TestExitsInRoundTwo(*testing.T) {
	if round == 2 {
		os.Exit(0)
	}
}

func TestLeavesAMess(*testing.T) { status = 4 }

func TestFailsWhenOver(t *testing.T) { time.AfterFunc(time.Second, t.Fail) }
