// Package wire is what passes between the explorer and the engine inside a test binary.
//
// Both ends come from one build of seedsweep, so the encoding has no version and is never stored.
// The engine's half of it uses no package with lazy state.
package wire

import (
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// A Mode says what a run is for.
type Mode uint8

const (
	// Run runs the test.
	Run Mode = iota
	// Discover lists the test's workloads in Result.Workloads and runs none of them.
	Discover
	// Probe runs the test until it first steps the world by hand, to learn Result.ByHand and Result.Subtests.
	Probe
	// Profile runs no test, and turns Request.Blocks, which are all of one binary, into Result.Profile.
	Profile
)

// A Request asks a worker for one or more runs.
type Request struct {
	// Test is a name as testing.T.Name gives it, so it may be a subtest's.
	Test     string
	Mode     Mode
	Settings model.Settings
	model.Scenario
	// Runs, when above one, asks for that many runs; each adds one to the last segment's seed.
	Runs int
	// Branches, in order of Count, ask instead for one run each: Noise, and then that segment. What they
	// have in common is run once, and forked.
	Branches []model.Segment
	// Explain asks for Result.Exceptions.
	Explain model.Aspects
	// StopAt, if above zero, is the numbered event at which the run ends, or a debugger is to stop.
	StopAt int
	// Debugged is the process that a debugger is attached to, if it is not the test's.
	Debugged Life
	// Watch asks for Result.Changed.
	Watch []Symbol
	// Steady never fast-forwards a busy run's time. Only such a run is allowed all of Settings.MaxBusy.
	Steady bool
	// Record fills Result.Script and Result.Starts, Audit fills Result.Unused and Result.Places, and Trace
	// fills Result.Events. None changes the run.
	Record bool
	Audit  bool
	Trace  bool
	// Window narrows Result.Events. With Trace, Capture fills Result.Packets. With StopAt, CopyDisks fills Result.Files.
	Window             Window
	Capture, CopyDisks bool
	// Signs fills Result.Signs.
	Signs bool
	// Coverage fills Result.Edges and Result.Blocks.
	Coverage bool
	Blocks   []Counter
}

// A Window is a stretch of a run's time, with both its ends. An Until of zero is the end of the run.
type Window struct{ From, Until time.Duration }

// Has tells whether a time is in the window.
func (w Window) Has(t time.Duration) bool { return t >= w.From && (w.Until == 0 || t <= w.Until) }

// A Life is one process of a node of World.Start. The first has Number one.
type Life struct {
	Node   string
	Number int
}

// A Symbol is a package variable. Offset is from the end of the binary's code.
type Symbol struct{ Offset, Size uint64 }

// Size returns how many runs the request asks for.
func (r Request) Size() int { return max(1, r.Runs, len(r.Branches)) }

// Under returns the request with all of its noise drawn from another seed.
func (r Request) Under(seed uint64) Request {
	r.Scenario = r.Scenario.Under(seed)
	return r
}

// Part returns the request for its runs from one up to, but without, another.
func (r Request) Part(from, to int) Request {
	if len(r.Branches) > 0 {
		r.Branches = r.Branches[from:to]
		return r
	}
	r.Noise, r.Runs = slices.Clone(r.Noise), to-from
	r.Noise[len(r.Noise)-1].Seed += uint64(from)
	return r
}

// Append appends the request's encoding to b.
func (r *Request) Append(b []byte) []byte {
	e := encoder{buf: b}
	e.int(int64(r.Runs)) // first, for RunsOf
	e.string(r.Test)
	e.uint(uint64(r.Mode))
	s := r.Settings
	e.string(string(s.Disk))
	e.ints(int64(s.MaxLag), s.MaxBusy, s.MaxWork, int64(s.Timeout), int64(s.Hang), s.Memory, int64(r.Fixed), int64(r.Explain), int64(r.StopAt))
	for _, v := range [...]bool{s.Leaks, r.Scripted, r.Record, r.Trace, r.Coverage, s.Race, r.Steady, r.Audit} {
		e.bool(v)
	}
	for _, segments := range [...][]model.Segment{r.Noise, r.Branches} {
		e.int(int64(len(segments)))
		for _, segment := range segments {
			e.uint(segment.Count)
			e.uint(segment.Seed)
			e.bool(segment.Harsh)
		}
	}
	e.int(int64(len(r.Steps)))
	for _, step := range r.Steps {
		e.step(step)
	}
	e.int(int64(len(r.Exceptions)))
	for _, exception := range r.Exceptions {
		e.exception(exception)
	}
	e.int(int64(len(r.Holds)))
	for _, hold := range r.Holds {
		e.strings(hold.Place, hold.Note)
	}
	e.int(int64(len(r.Starts)))
	for _, start := range r.Starts {
		e.string(start.Call)
		e.int(int64(start.At))
	}
	e.ints(int64(r.Window.From), int64(r.Window.Until))
	e.bool(r.Capture)
	e.bool(r.CopyDisks)
	e.bool(r.Signs)
	e.string(r.Debugged.Node)
	e.ints(int64(r.Debugged.Number), int64(len(r.Watch)))
	for _, s := range r.Watch {
		e.ints(int64(s.Offset), int64(s.Size))
	}
	e.int(int64(len(r.Blocks)))
	for _, c := range r.Blocks {
		e.string(c.Program)
		e.uint(uint64(c.Index))
		e.uint(uint64(c.Value))
	}
	return e.buf
}

// RunsOf returns how many runs an encoded request asks for. It does not allocate, so that a worker's
// heap is the same at every fork.
func RunsOf(b []byte) int {
	d := decoder{buf: b}
	return max(1, int(d.int()))
}

// DecodeRequest undoes Append.
func DecodeRequest(b []byte) Request {
	d := decoder{buf: b}
	r := Request{Runs: int(d.int()), Test: d.string(), Mode: Mode(d.uint())}
	r.Settings = model.Settings{Disk: model.Disk(d.string()), MaxLag: d.duration(), MaxBusy: d.int(), MaxWork: d.int(), Timeout: d.duration(), Hang: d.duration(), Memory: d.int()}
	r.Fixed, r.Explain, r.StopAt = model.Aspects(d.int()), model.Aspects(d.int()), int(d.int())
	r.Settings.Leaks, r.Scripted, r.Record, r.Trace = d.bool(), d.bool(), d.bool(), d.bool()
	r.Coverage, r.Settings.Race, r.Steady, r.Audit = d.bool(), d.bool(), d.bool(), d.bool()
	r.Noise = many(&d, d.segment)
	r.Branches = many(&d, d.segment)
	r.Steps = many(&d, d.step)
	r.Exceptions = many(&d, d.exception)
	r.Holds = many(&d, d.hold)
	r.Starts = many(&d, d.start)
	r.Window = Window{From: d.duration(), Until: d.duration()}
	r.Capture, r.CopyDisks, r.Signs = d.bool(), d.bool(), d.bool()
	r.Debugged = Life{Node: d.string(), Number: int(d.int())}
	r.Watch = many(&d, func() Symbol { return Symbol{Offset: uint64(d.int()), Size: uint64(d.int())} })
	r.Blocks = many(&d, func() Counter { return Counter{Program: d.string(), Index: uint32(d.uint()), Value: uint32(d.uint())} })
	return r
}

func (d *decoder) segment() model.Segment {
	return model.Segment{Count: d.uint(), Seed: d.uint(), Harsh: d.bool()}
}

func (d *decoder) start() model.Start { return model.Start{Call: d.string(), At: d.duration()} }
