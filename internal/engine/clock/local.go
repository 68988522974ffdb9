package clock

const (
	// Epoch is the earliest wall time: 2025-01-01T00:00:00Z.
	Epoch = 1_735_689_600e9
	// uptime is the monotonic reading when the process boots. It is not zero, which Go takes for "no reading".
	uptime  = 3600e9
	million = 1_000_000
)

// A Local is one node's clock. The zero value keeps true time.
//
// Its monotonic reading may run fast or slow but never goes back. Its wall reading may also jump.
type Local struct {
	// Date is how long after Epoch the process booted.
	Date int64
	// At the true time since, the monotonic reading was ahead by gained.
	since, gained int64
	// drift is in parts per million.
	drift int64
	jump  int64
}

// Monotonic returns the monotonic reading at a true time.
func (c *Local) Monotonic(now int64) int64 {
	if c.drift == 0 {
		return uptime + now + c.gained
	}
	d := now - c.since
	return uptime + now + c.gained + d/million*c.drift + d%million*c.drift/million
}

// Wall returns the wall reading at a true time, as Unix nanoseconds.
func (c *Local) Wall(now int64) int64 { return Epoch + c.Date - uptime + c.Monotonic(now) + c.jump }

// After returns the first true time at which this clock has counted at least d more.
func (c *Local) After(now, d int64) int64 {
	if c.drift == 0 || d <= 0 || d >= horizon {
		return Add(now, d)
	}
	rate := million + c.drift
	return Add(now, d/rate*million+d%rate*million/rate+2)
}

// Drift changes the clock's rate by some parts per million, from now on.
func (c *Local) Drift(now, ppm int64) {
	c.since, c.gained = now, c.Monotonic(now)-uptime-now
	c.drift += ppm
}

// Jump moves the wall reading.
func (c *Local) Jump(d int64) { c.jump += d }

// Skew returns how far the wall reading is ahead of true time.
func (c *Local) Skew(now int64) int64 { return c.Wall(now) - Epoch - c.Date - now }
