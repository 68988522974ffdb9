package model

// A Segment says: after Count more draws, go on from Seed.
type Segment struct {
	Count uint64
	Seed  uint64
}

// A Recipe fixes every draw of a run. Its first segment has Count 0.
type Recipe []Segment

// Branch returns the recipe that is r for some draws in all, and then goes on from a seed.
func (r Recipe) Branch(draws, seed uint64) Recipe {
	if draws == 0 {
		return Recipe{{Seed: seed}}
	}
	branched := Recipe{r[0]}
	for _, segment := range r[1:] {
		if segment.Count >= draws {
			break
		}
		branched, draws = append(branched, segment), draws-segment.Count
	}
	return append(branched, Segment{Count: draws, Seed: seed})
}
