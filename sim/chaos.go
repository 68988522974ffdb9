package sim

import (
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
)

// A Fault is a family of faults with its settings, for [World.Chaos]. Its methods return changed copies.
// A setting that is left out is drawn for each seed.
type Fault struct{ spec bridge.Fault }

// The families of faults. docs/faults.md says what each may and may not do.
var (
	// Partitions cut links between nodes, one way or both, make them flap, or clog them.
	Partitions = family("Partitions")
	// Drops lose a node's packets, which delays TCP, and repeat and reorder its datagrams.
	Drops = family("Drops")
	// Resets end TCP connections between nodes, and refuse or ignore new ones.
	Resets = family("Resets")
	// Crashes cut a node's power, which may lose what it has not synced, and later restart it.
	Crashes = family("Crashes")
	// Kills end a node's process, and later restart it.
	Kills = family("Kills")
	// Pauses stop all of a node's goroutines for a while.
	Pauses = family("Pauses")
	// Stalls stop a single goroutine, for microseconds or for many seconds.
	Stalls = family("Stalls")
	// ClockSkew steps a node's wall clock and changes its rate. Its monotonic clock never goes back.
	ClockSkew = family("ClockSkew")

	// The rest are not among the defaults.

	// Throttles limit the bandwidth of a node's links.
	Throttles = family("Throttles")
	// LookupErrors make lookups of host names fail, or take five seconds. They strike the workload and clients too.
	LookupErrors = family("LookupErrors")

	// A node that panics or exits after meeting one of the following is no failure.

	// NoDescriptors makes whatever needs a new descriptor fail with EMFILE.
	NoDescriptors = family("NoDescriptors")
	// DiskErrors make reads, writes and syncs fail with EIO, make writes short, and make the disk stick.
	// After a sync has failed, the file's unsynced writes never reach the disk.
	DiskErrors = family("DiskErrors")
	// DiskFull makes whatever needs new space fail with ENOSPC.
	DiskFull = family("DiskFull")
	// Corruption flips bits in files, and silently loses or misdirects writes.
	Corruption = family("Corruption")
)

func family(name string) Fault { return Fault{bridge.Fault{Family: name}} }

// On limits the fault to some nodes, and with none it strikes nothing. A network fault then touches only links
// between one of those nodes and another node, in either direction, and so spares the workload's own.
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

// Within limits ClockSkew, so that no two wall clocks differ by more than d. The default is 20 s.
func (f Fault) Within(d time.Duration) Fault {
	f.spec.Within = d
	return f
}

// Chaos starts seeded faults: those given, or the default families. Each seed turns some of them off,
// since one fault often hides the bugs of another.
func (w *World) Chaos(faults ...Fault) {
	specs := make([]bridge.Fault, len(faults))
	for i, f := range faults {
		specs[i] = f.spec
	}
	world().Chaos(specs)
}

// Calm ends every fault, heals every link, stops losing datagrams, resumes paused nodes and restarts
// those that are down. After it, a correct system recovers, which the workload can then check.
func (w *World) Calm() { world().Calm() }

// CalmAmong is Calm for those nodes, the workload, the nodes of [World.Client], and the links between any two of them.
// No new fault begins anywhere, and the others that are in force stay until Calm or the end of the workload.
// So a workload can check that a healthy majority makes progress without the rest.
func (w *World) CalmAmong(nodes ...*Node) {
	ids := make([]int, len(nodes))
	for i, n := range nodes {
		ids[i] = n.id
	}
	world().CalmAmong(ids)
}
