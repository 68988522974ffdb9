package trace

import (
	"math/bits"

	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A sign is a small piece of a run's behaviour that needs no annotation: the place where a fault struck, a kind of
// event after a kind of fault, or two events or lines of output that came in a row on one node. Names of nodes and
// exact numbers are left out, so that runs which behave alike show the same signs.

// signs is what a Recorder needs to log each sign once.
type signs struct {
	log *wire.Log
	// fault is a hash of the latest fault's kind. Until there is one it is zero, and there are no signs.
	fault uint64
	// Nodes whose names hash alike share an entry of these, which only blurs their signs.
	lastEvent, lastLine [16]uint64
	// logged has a bit for each sign. Of two that share one, a run logs only the first.
	logged [1 << 10]uint64
}

// LogSigns has the run's signs logged.
func (r *Recorder) LogSigns(log *wire.Log) { r.signs.log = log }

// Struck is told of each fault, and of its place in the code if it has one.
func (r *Recorder) Struck(kind, place string) {
	if r.signs.log != nil {
		r.signs.fault = draw.Key(0, kind) | 1
		r.sign(draw.Key(r.signs.fault, place))
	}
}

func (r *Recorder) signEvent(kind, node string, details []Detail) {
	if node == "" {
		return
	}
	key := draw.Key(0, kind)
	for _, d := range details {
		switch {
		case d.key == "file" || d.key == "kind":
			key = template(key, d.text)
		case d.key == "bytes":
			key = draw.Mix(key, uint64(bits.Len64(uint64(d.number))))
		}
	}
	r.sign(draw.Mix(key, r.signs.fault))
	r.succeed(&r.signs.lastEvent, node, key)
}

func (r *Recorder) signOutput(node, text string) {
	r.succeed(&r.signs.lastLine, node, template(0, text))
}

// succeed logs that one thing has followed another on a node.
func (r *Recorder) succeed(last *[16]uint64, node string, key uint64) {
	before := &last[draw.Key(0, node)%uint64(len(last))]
	r.sign(draw.Mix(*before, key))
	*before = key
}

func (r *Recorder) sign(key uint64) {
	word, bit := &r.signs.logged[key/64%uint64(len(r.signs.logged))], uint64(1)<<(key%64)
	if *word&bit == 0 {
		*word |= bit
		r.signs.log.Sign(key)
	}
}

// template hashes the words of a text that have no digit. That leaves out times, counts, ids and addresses.
func template(key uint64, text string) uint64 {
	start, hasDigit := 0, false
	for i := 0; i <= len(text); i++ {
		switch {
		case i < len(text) && text[i] >= '0' && text[i] <= '9':
			hasDigit = true
		case i < len(text) && text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z':
		default:
			if !hasDigit && i > start {
				key = draw.Key(key, text[start:i])
			}
			start, hasDigit = i+1, false
		}
	}
	return key
}
