// Package engine runs a test binary deterministically: it picks who runs, moves the clock, injects
// faults and judges the run.
//
// Package overlay injects it into the standard library, where it starts before any package is
// initialised. So it has no initialisers, and it uses no package with lazy state (fmt, time
// formatting), which would make a run depend on what the engine did first. It never depends on the
// order of a map, and never waits for a lock. Package rt describes its contract with the runtime.
package engine
