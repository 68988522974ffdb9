package replication

import (
	"cmp"
	"maps"
	"slices"
)

// A Position names an entry. One leader writes each generation, so two logs that have a position in
// common agree up to it.
type Position struct {
	Generation, Index int
}

func (p Position) compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Generation, q.Generation), cmp.Compare(p.Index, q.Index))
}

// A write is numbered by its client, so that one that is sent again takes effect only once.
type write struct {
	Client        string
	Serial, Value int
	Key           string
}

// An entry with no write opens a generation, or confirms a read.
type entry struct {
	Position
	Write write `json:",omitzero"`
}

// A store is the result of applying entries.
type store struct {
	Data    map[string]int
	Serials map[string]int
}

// with returns a new store, and leaves s as it is.
func (s store) with(entries []entry) store {
	next := store{Data: map[string]int{}, Serials: map[string]int{}}
	maps.Copy(next.Data, s.Data)
	maps.Copy(next.Serials, s.Serials)
	for _, e := range entries {
		if w := e.Write; w.Serial > next.Serials[w.Client] {
			next.Data[w.Key], next.Serials[w.Client] = w.Value, w.Serial
		}
	}
	return next
}

// A log is a snapshot as of Base, and the entries after it.
type log struct {
	Snapshot store
	Base     Position
	Entries  []entry
	Commit   int
}

func (l *log) at(index int) Position {
	if index == l.Base.Index {
		return l.Base
	}
	return l.Entries[index-l.Base.Index-1].Position
}

func (l *log) last() Position { return l.at(l.Base.Index + len(l.Entries)) }

// retains tells whether the log could go on from an index.
func (l *log) retains(index int) bool { return l.Base.Index <= index && index <= l.last().Index }

func (l *log) after(index int) []entry { return l.Entries[index-l.Base.Index:] }

// extend adds what is new in entries that follow prev, if the log ends somewhere among them.
func (l *log) extend(prev Position, entries []entry) {
	last := l.last()
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.Position == last }); i >= 0 || prev == last {
		l.Entries = append(l.Entries, entries[i+1:]...)
	}
}

// commit raises the commit index, and folds what is past retention into the snapshot.
func (l *log) commit(index int) {
	l.Commit = max(l.Commit, index)
	if n := l.Commit - l.Base.Index - Retention; n > 0 {
		l.Snapshot, l.Base, l.Entries = l.Snapshot.with(l.Entries[:n]), l.Entries[n-1].Position, l.Entries[n:]
	}
}

// data returns what readers may see.
func (l *log) data() map[string]int { return l.Snapshot.with(l.Entries[:l.Commit-l.Base.Index]).Data }
