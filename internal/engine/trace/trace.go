// Package trace records a run's events and keeps its fingerprint.
//
// Every event enters the fingerprint, whether or not anyone asked for the trace. Text is made only
// for a trace that is kept, and with no package that has lazy state, so tracing never changes a run.
package trace

import (
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// maxSwitches bounds the switch events of one trace. Numbered events still carry the fingerprint.
const maxSwitches = 100_000

// A Position is how far a trace has come.
type Position struct {
	start         int64
	seq, switches int
	fingerprint   uint64
}

// A Recorder numbers events and passes them on.
type Recorder struct {
	timeline *clock.Timeline
	draws    *draw.Source
	// Position goes with the turn from one process to the next.
	Position Position
	// log is where the trace goes, if it was asked for.
	log *wire.Log
	// kept holds the events since Keep, for the workload to read.
	kept    []model.Event
	keeping bool
	// preview is the start of the message that the next event is about.
	preview string
	// Captures is set if packets are to be logged.
	Captures bool
	signs    signs
	// OnEvent, if set, is called after each numbered event.
	OnEvent func(seq int)
}

// Start begins a run's trace at the timeline's present. log may be nil.
func (r *Recorder) Start(timeline *clock.Timeline, draws *draw.Source, log *wire.Log) {
	*r = Recorder{timeline: timeline, draws: draws, Position: Position{start: timeline.Now}, log: log}
}

// Elapsed returns the time since Start.
func (r *Recorder) Elapsed() time.Duration { return time.Duration(r.timeline.Now - r.Position.start) }

// Fingerprint returns the hash of all that has happened.
func (r *Recorder) Fingerprint() uint64 { return r.Position.fingerprint }

// Mix adds to the fingerprint something that is no event.
func (r *Recorder) Mix(v uint64) {
	r.Position.fingerprint = (bits.RotateLeft64(r.Position.fingerprint, 29) ^ v) * 0x9e3779b97f4a7c15
}

// Keep starts keeping events, and returns how many are kept so far.
func (r *Recorder) Keep() int {
	r.keeping = true
	return len(r.kept)
}

// Kept returns the kept events. The caller must not change them.
func (r *Recorder) Kept() []model.Event { return r.kept }

type form uint8

const (
	text form = iota
	number
	duration
)

// A Detail is a part of an event that has not been made text yet.
type Detail struct {
	key    string
	text   string
	number int64
	form   form
}

// Text makes a detail of a string.
func Text(key, value string) Detail { return Detail{key: key, text: value} }

// Int makes a detail of a number.
func Int[N ~int | ~int64 | ~uint16](key string, value N) Detail {
	return Detail{key: key, number: int64(value), form: number}
}

// Duration makes a detail of nanoseconds.
func Duration(key string, value int64) Detail { return Detail{key: key, number: value, form: duration} }

// Event records an event.
func (r *Recorder) Event(kind, node string, details ...Detail) {
	r.Position.seq++
	r.Mix(draw.Key(draw.Key(uint64(r.Elapsed()), kind), node))
	for i := range details {
		if d := &details[i]; d.form == text {
			r.Mix(hashText(d.text))
		} else {
			r.Mix(uint64(d.number))
		}
	}
	if r.signs.fault != 0 {
		r.signEvent(kind, node, details)
	}
	if r.log != nil || r.keeping {
		r.emit(kind, node, details)
	}
	if r.OnEvent != nil {
		r.OnEvent(r.Position.seq)
	}
}

func (r *Recorder) emit(kind, node string, details []Detail) {
	texts := make([]model.Detail, len(details))
	for i, d := range details {
		texts[i] = model.Detail{Key: d.key, Value: d.text}
		switch d.form {
		case number:
			texts[i].Value = strconv.FormatInt(d.number, 10)
		case duration:
			texts[i].Value = time.Duration(d.number).String()
		}
	}
	if r.preview != "" {
		r.write(kind, node, append(texts[:len(texts):len(texts)], model.Detail{Key: "text", Value: r.preview}))
		r.preview = ""
	} else if r.log != nil {
		r.write(kind, node, texts)
	}
	if r.keeping {
		r.kept = append(r.kept, model.Event{Seq: r.Position.seq, Time: r.Elapsed(), Kind: kind, Node: node, Details: texts})
	}
}

// Output records what the program printed. It may hold addresses, so it is no part of the fingerprint.
// It does not allocate.
func (r *Recorder) Output(node, text string) {
	if r.signs.fault != 0 {
		r.signOutput(node, text)
	}
	if r.log != nil {
		r.write(model.OutputEvent, node, []model.Detail{{Key: "text", Value: text}})
	}
}

// WantsSwitch tells whether Switch would record anything.
func (r *Recorder) WantsSwitch() bool { return r.log != nil && r.Position.switches < maxSwitches }

// Switch records which goroutine runs next, and from where.
func (r *Recorder) Switch(node, goroutine, at string) {
	r.Position.switches++
	r.write(model.SwitchEvent, node, []model.Detail{{Key: "goroutine", Value: goroutine}, {Key: "at", Value: at}}[:1+min(1, len(at))])
}

func (r *Recorder) write(kind, node string, details []model.Detail) {
	r.log.Event(&model.Event{Seq: r.Position.seq, Time: r.Elapsed(), Kind: kind, Node: node, Details: details, Fingerprint: r.Position.fingerprint, Draws: r.draws.Count()})
}

// hashText hashes s without the digits after each "0x", which may be an address.
func hashText(s string) (h uint64) {
	for {
		before, after, found := strings.Cut(s, "0x")
		h = draw.Key(h, before)
		if !found {
			return h
		}
		s = strings.TrimLeft(after, "0123456789abcdef")
	}
}
