package boot

import (
	"math/rand"
	"os"
	"testing"
	"time"
)

var (
	coin    = rand.New(rand.NewSource(time.Now().UnixNano()))
	unlucky = rand.Intn(4) == 0
)

func init() {
	if os.Getenv("FRAGILE") != "" && unlucky != (os.Getenv("FRAGILE") == "lucky") {
		panic("an unlucky start")
	}
}

func TestCoin(t *testing.T) {
	if coin.Intn(2) == 0 {
		t.Fatal("heads")
	}
}

func TestNotMidnight(t *testing.T) {
	if now := time.Now(); now.Add(-time.Second).Day() != now.Day() {
		t.Fatal(now)
	}
}
