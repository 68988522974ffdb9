package trace

import (
	"slices"
	"testing"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/wire"
)

var region = make(wire.Region, wire.RegionSize)

// signsOf returns those of a run in which a node prints some lines and gets a message, after a fault unless that is empty.
func signsOf(fault, node string, size int, lines ...string) []uint64 {
	region.SetRequest(nil)
	var r Recorder
	log := wire.NewLog(region)
	r.Start(new(clock.Timeline), new(draw.Source), nil)
	r.LogSigns(&log)
	if fault != "" {
		r.Struck(fault, "")
	}
	for _, line := range lines {
		r.Output(node, line)
	}
	r.Event("data_delivered", node, Int("connection", size), Text("peer", node), Int("bytes", size))
	log.Summary(wire.Summary{})
	return wire.ReadLog(region)[0].Signs
}

func TestRunsThatBehaveAlikeShowTheSameSigns(t *testing.T) {
	first := signsOf("kill", "a", 100, "12:00:01 elected in term 3", "sync 0xc000a1")
	for name, c := range map[string]struct {
		signs []uint64
		same  bool
	}{
		"other names and numbers": {signsOf("kill", "b", 110, "13:10:59 elected in term 41", "sync 0xc000ff"), true},
		"another order":           {signsOf("kill", "a", 100, "sync 0xc000a1", "12:00:01 elected in term 3"), false},
		"another fault":           {signsOf("pause", "a", 100, "12:00:01 elected in term 3", "sync 0xc000a1"), false},
		"a far larger message":    {signsOf("kill", "a", 1000, "12:00:01 elected in term 3", "sync 0xc000a1"), false},
	} {
		if slices.Equal(c.signs, first) != c.same {
			t.Errorf("%s gave %v, beside %v", name, c.signs, first)
		}
	}
	if signs := signsOf("", "a", 100, "booted"); len(signs) > 0 {
		t.Errorf("a run without faults showed %v", signs)
	}
}
