// The corpus beside this file was written by the first release, which gave both of these bugs one id.
package released

import (
	"errors"
	"math/rand/v2"
	"os"
	"testing"
)

func mount() error {
	if rand.IntN(4) == 0 {
		return errors.New("mount: device 7 is busy")
	}
	return nil
}

func scrub() error {
	if os.Getenv("SCRUB") != "" {
		return errors.New("scrub: bad checksum")
	}
	return nil
}

func TestDisk(t *testing.T) {
	if err := mount(); err != nil {
		t.Fatal(err)
	}
	if err := scrub(); err != nil {
		t.Fatal(err)
	}
}
