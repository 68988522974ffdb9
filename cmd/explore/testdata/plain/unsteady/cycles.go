package unsteady

// cycles reads the processor's own counter, which no simulation can fake.
func cycles() uint64
