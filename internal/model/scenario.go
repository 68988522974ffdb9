package model

import (
	"strconv"
	"time"
)

// A Scenario is all that decides a run of a test under some settings.
type Scenario struct {
	// Noise fixes every draw that the rest leaves open: the schedule, delays, the program's own rand.
	Noise Recipe
	// Scripted takes the actions, faults and values from Steps. Otherwise Noise draws them too.
	Scripted bool
	Steps    []Step
	// Starts ties the steps' times to the workload's calls of Chaos and Repeat. Without it they count from the
	// start of the run.
	Starts []Start
	// Fixed takes part of the noise away, but for Exceptions.
	Fixed      Aspects
	Exceptions []Exception
	// Holds stand in for the switches among those, while the schedule is not fixed.
	Holds []Hold
}

// A Hold has each goroutine that comes to a place wait there until no other can run. That brings a race about under
// any noise, as a Switch does for one schedule only. Goroutines go on in the order of their holds.
type Hold struct {
	// Place is as for a Fault.
	Place string
	Note  string
}

// FromSeed returns the scenario that draws everything from one seed.
func FromSeed(seed uint64) Scenario { return Scenario{Noise: Recipe{{Seed: seed}}} }

// Under returns the scenario with all of its noise drawn from another seed.
func (s Scenario) Under(seed uint64) Scenario {
	s.Noise, s.Fixed, s.Exceptions = Recipe{{Seed: seed}}, 0, nil
	return s
}

// Aspects is a set of the parts of the noise that can be fixed.
type Aspects uint8

const (
	// FixedSchedule preempts nobody, never lags, and runs whoever has been runnable longest.
	FixedSchedule Aspects = 1 << iota
	// FixedDelays gives every packet the middle of the usual delays.
	FixedDelays
)

// A Start is when a call of World.Chaos or World.Repeat began, in the run that a script was recorded from. If it
// begins later or earlier in another run, the steps that follow it move as far.
type Start struct {
	// Call is ChaosCall or RepeatCall of something.
	Call string
	At   time.Duration
}

// ChaosCall names the workload's nth call of World.Chaos, counting from 1.
func ChaosCall(n int) string {
	if n == 1 {
		return "chaos"
	}
	return "chaos/" + strconv.Itoa(n)
}

// RepeatCall names the call of World.Repeat that a lane is of.
func RepeatCall(lane string) string {
	if lane == "" {
		return "repeat"
	}
	return "repeat/" + lane
}
