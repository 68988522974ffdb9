package sweep

import (
	"regexp"
	"slices"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/sim/engine/wire"
)

// A coarse id names a failure's function but not its statement, so it may fit several bugs. One that is stored, in a
// record or a kept reproducer, goes on naming the one bug that it was stored for.

// id returns the id that a failure of the test is reported under.
func (j *job) id(f wire.Failure) string {
	id := j.code.ID(j.target.Test, f)
	if stored, ok := j.storedIDs[id]; ok {
		return stored
	}
	return id
}

// claim says that a failure is the one that a reproducer was written for.
func (j *job) claim(r *corpus.Reproducer, f wire.Failure) {
	switch {
	case r.ID == "" && r.Known != "": // with no id of its own, it excuses what it names
		j.known[j.id(f)] = r.Known
	case r.ID == j.code.CoarseID(j.target.Test, f):
		// Once its own bug is fixed, the reproducer may run on into another. Only a record can tell.
		if before, recorded := j.Before[r.ID]; !recorded || before.fits(f.Message, j.code.Focus(f).Stacks) {
			j.adopt(r.ID, f)
		}
	}
}

// claimRecord gives a failure that has no entry yet the coarse id of its record, if the corpus has one.
func (j *job) claimRecord(f wire.Failure) {
	coarse := j.code.CoarseID(j.target.Test, f)
	if before, ok := j.Before[coarse]; ok && before.fits(f.Message, j.code.Focus(f).Stacks) {
		j.adopt(coarse, f)
	}
}

func (j *job) adopt(stored string, f wire.Failure) {
	for _, taken := range j.storedIDs {
		if taken == stored {
			return
		}
	}
	j.storedIDs[j.code.ID(j.target.Test, f)] = stored
}

var numbers = regexp.MustCompile(`(0x[0-9a-f]+|\d+)`)

// fits tells whether a failure with a past one's coarse id is that bug: it is at the same lines, or they have moved
// and it has the same message but for numbers.
func (p past) fits(message string, stacks []wire.Stack) bool {
	sameLines := len(stacks) > 0 && slices.Equal(stacks[0].Frames, p.Frames)
	return sameLines || numbers.ReplaceAllString(message, "") == numbers.ReplaceAllString(p.Message, "")
}
