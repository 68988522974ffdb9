//go:build linux && (amd64 || arm64)

package engine

// Two things fill the test's heap that would fill none on Linux: files, and all that the dead lives of World.Node's
// nodes had. A run that they bring to its limit has not failed.

// heapState says what the deaths of those nodes may have to do with the heap's size.
type heapState uint8

const (
	// small has the runtime report a heap of a quarter of the limit, after which it is large.
	small heapState = iota
	large
	// haunted is large, with a death since.
	haunted
)

// overLimit is the runtime's message when it could go on.
const overLimit = "live memory passed the limit"

func (e *Engine) watchHeap() {
	e.heap = small
	e.runtime.LimitMemory(e.request.Settings.Memory / 4)
}

// countDeath is called when a node of World.Node dies.
func (e *Engine) countDeath() {
	if e.heap == large {
		e.heap = haunted
	}
}

// outOfMemory tells whether the runtime's report is of a failure. If not, the run goes on.
func (e *Engine) outOfMemory(message string) bool {
	limit := e.request.Settings.Memory
	switch {
	case e.heap == small && message == overLimit:
		e.heap = large
		if e.globals.sharedDeath { // the dead may have nearly all of the heap so far
			limit += limit / 3
		}
		e.runtime.LimitMemory(limit)
		return false
	case e.kernel.FileBytes() > limit/4: // a mapping of a file and its unsynced changes take as much again
		e.giveUp("the simulated disks keep their files in memory, and those of this run need more than --memory allows: raise it")
	case e.heap == haunted:
		e.giveUp("a node of w.Node keeps its memory when it dies, and those of this run need more than --memory allows: raise it, or start them with w.Start")
	}
	return true
}
