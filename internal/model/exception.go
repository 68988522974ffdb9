package model

import "time"

// An Exception is a [Switch] or a [Delay]: one way in which a run departs from the fixed schedule and delays.
type Exception interface{ isException() }

// A Switch takes the turn from a goroutine.
type Switch struct {
	Goroutine string
	Position
	// Lag is how far time may move meanwhile.
	Lag time.Duration
	// Next is the goroutine that runs then, if it is not empty and that can.
	Next string
	// Note explains the switch to a reader, and Hold would preempt at the same place, if the switch preempts.
	// The engine writes them and never reads them.
	Note string
	Hold Hold
}

// A Position says where in its life a goroutine gave up the turn.
type Position struct {
	// Point counts its own scheduling points. Stop is zero if it was preempted there, and otherwise counts
	// the times that it has blocked or yielded since.
	Point, Stop int64
}

// A Delay says how long one packet takes.
type Delay struct {
	From, To string
	// Packet counts those that From has sent to To.
	Packet int64
	For    time.Duration
	Note   string
}

func (Switch) isException() {}
func (Delay) isException()  {}
