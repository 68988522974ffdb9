package model

// A Segment says: after Count more draws, go on from Seed.
type Segment struct {
	Count uint64
	Seed  uint64
	// Harsh, which only a first segment may be, has the whole run draw harsher faults than a plain seed does.
	Harsh bool
}

// A Recipe fixes every draw of a run. Its first segment has Count 0.
type Recipe []Segment

// Harsh tells whether its run is.
func (r Recipe) Harsh() bool { return len(r) > 0 && r[0].Harsh }

// Branch returns the recipe that is r for some draws in all, and then goes on from a seed.
func (r Recipe) Branch(draws, seed uint64) Recipe {
	if draws == 0 {
		return Recipe{{Seed: seed, Harsh: r.Harsh()}}
	}
	kept := r.Until(draws)
	for _, segment := range kept[1:] {
		draws -= segment.Count
	}
	return append(kept, Segment{Count: draws, Seed: seed})
}

// Until returns the segments that a run begins within some draws, and at least the first. Appending to them leaves r alone.
func (r Recipe) Until(draws uint64) Recipe {
	n := 1
	for ; n < len(r) && r[n].Count < draws; n++ {
		draws -= r[n].Count
	}
	return r[:n:n]
}
