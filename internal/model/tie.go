package model

import "time"

// A Tie is what a fault of a scripted run was seen to interrupt. A fault that says so strikes at the same spot under
// other noise, where its time would miss.
type Tie struct {
	// Step is the fault's index in the script, or AtEnd.
	Step int
	Node string
	// To is DuringDisk or DuringSend, and Count its value. The count starts at From, and is only of File if that is set.
	To    Parameter
	Count int64
	From  time.Duration
	File  string
	// Through is the value of that parameter.
	Through int64
}

// AtEnd is the Step of what a node was doing when World.Repeat returned, which the workload may then have interrupted.
const AtEnd = -1

// Tied returns the fault as it would be written with a tie.
func (f Fault) Tied(t Tie) Fault {
	f.At, f.File = t.From, t.File
	f.Parameters[DuringDisk], f.Parameters[DuringSend], f.Parameters[Through] = Argument{}, Argument{}, Argument{}
	f.Set(t.To, t.Count)
	if t.Through != HalfWay {
		f.Set(Through, t.Through)
	}
	return f
}

// HalfWay is the Through of a tied fault that gives none.
const HalfWay = 50

// A Rank is the value of Busiest that would have picked the node which a fault of a scripted run struck.
type Rank struct {
	Step    int
	Busiest int64
}
