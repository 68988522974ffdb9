package model

// A Breakpoint says where one goroutine of a process is to be interrupted.
type Breakpoint struct {
	// Place names the place, as Fault.Place does, and Pass which arrival there it is, counting from 1.
	Place string
	Pass  int
	// If Place is empty, it lets Skip different places go by, and from the next one on, Further scheduling points.
	// In code that has fewer places than that, the count goes round.
	Skip, Further int
	// With a Place, Watches is the zero value or Newcomers.
	Watches Moments
	// Patience is how many scheduling points it watches before it gives up.
	Patience int
	// ReportNear asks for the places in the function of Place, among which it may be after an edit.
	ReportNear bool
}

// Moments says which of a goroutine's a breakpoint watches.
type Moments uint8

// A goroutine is at a place when it reaches a scheduling point there, and when it is woken there.
const (
	PointsAndWakes Moments = iota
	Points
	Wakes
	// Newcomers are the first points of goroutines that the process's own have started since the breakpoint was set.
	Newcomers
)

// A Hit is where a goroutine has hit a breakpoint.
type Hit struct {
	// Place and Pass would make another breakpoint hit at the same moment. Source is the file and line.
	Place, Source string
	Pass          int
}

// A BreakpointHandler hears what becomes of a Breakpoint.
type BreakpointHandler interface {
	// Wanted tells whether the breakpoint still is, just before it would be hit. It changes nothing.
	Wanted() bool
	// Hit may end or pause the process. It tells whether to stop the goroutine until goOn.
	Hit(at Hit, goOn func()) (stops bool)
	Near(place string)
}
