package report

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestALogHearsOfAStatusThatKeepsChanging(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		bar := &Bar{out: &log}
		for passed := range 5 {
			bar.Status(strconv.Itoa(passed) + " seeds")
			time.Sleep(slowActivity * 3 / 10)
		}
		bar.Clear()
		time.Sleep(2 * slowActivity)
		if log.String() != "3 seeds\n" {
			t.Errorf("got %q", &log)
		}
	})
}
