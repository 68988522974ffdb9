package cause

import "github.com/seedsweep/seedsweep/sim/engine/wire"

// Has tells whether a failure of the test has an id, which may be a coarse one that was stored.
func (c Code) Has(test, id string, f wire.Failure) bool {
	return id == c.ID(test, f) || id == c.CoarseID(test, f)
}
