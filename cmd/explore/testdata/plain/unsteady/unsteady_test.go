package unsteady

import (
	"testing"
	"time"
)

func TestFailsAtARealTime(t *testing.T) {
	time.Sleep(time.Duration(cycles() % 1e9))
	t.Fatal("late")
}

func TestPassesUnsteadily(t *testing.T) { time.Sleep(time.Duration(cycles() % 1e9)) }
