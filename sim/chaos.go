package sim

import (
	"time"

	"github.com/seedsweep/seedsweep/sim/engine/bridge"
)

// A Fault is a family of faults with its settings, for [World.Chaos]. Its methods return changed copies.
// A setting that is left out is drawn for each seed.
type Fault struct{ spec bridge.Fault }

// The families of faults. docs/faults.md says what each may and may not do.
var (
	// Partitions cut links between nodes, one way or both.
	Partitions = family("Partitions")
	// Drops lose, repeat and reorder a node's datagrams.
	Drops = family("Drops")
	// Crashes cut a node's power, and later restart it.
	Crashes = family("Crashes")
	// Kills end a node's process, and later restart it.
	Kills = family("Kills")
	// Pauses stop all of a node's goroutines for a while.
	Pauses = family("Pauses")
)

func family(name string) Fault { return Fault{bridge.Fault{Family: name}} }

// On limits the fault to some nodes.
func (f Fault) On(nodes ...*Node) Fault {
	f.spec.On = make([]int, len(nodes))
	for i, n := range nodes {
		f.spec.On[i] = n.id
	}
	return f
}

// AtMost limits how many of these faults are in force at once. For Crashes, Kills and Pauses it
// counts every one of the fault's nodes that is down or paused, whoever did that.
func (f Fault) AtMost(n int) Fault {
	if n < 1 {
		panic("sim: AtMost takes 1 or more; to have none of a fault, leave it out of Chaos")
	}
	f.spec.AtMost = n
	return f
}

// Every sets the mean time between faults.
func (f Fault) Every(d time.Duration) Fault {
	f.spec.Every = d
	return f
}

// For sets how long each fault lasts.
func (f Fault) For(d time.Duration) Fault {
	f.spec.For = d
	return f
}

// Chaos starts seeded faults: those given, or the default families. Each seed turns some of them off,
// since one fault often hides the bugs of another.
func (w *World) Chaos(faults ...Fault) {
	specs := make([]bridge.Fault, len(faults))
	for i, f := range faults {
		specs[i] = f.spec
	}
	simulation().Chaos(specs)
}

// Calm ends every fault, heals every link, stops losing datagrams, resumes paused nodes and restarts
// those that are down. After it, a correct system recovers, which the workload can then check.
func (w *World) Calm() { simulation().Calm() }
