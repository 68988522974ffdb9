// Package site names the statements of Go source in a way that lasts while the code around them changes.
//
// A site is one simple statement, or the header of a compound one. Its key is a hash of the name of its
// function, its tokens, the header of the if or case that guards it, and its ordinal among the function's
// identical sites. Where those say nothing, as in "if err != nil", the statement that set the variable
// counts too. No line number, comment or spacing is part of a key.
package site

import (
	"slices"
	"sync"
)

// A Site is a statement, as a stack frame can point to it.
type Site struct {
	Key string
	// Lines are those that have its own tokens, which those of a closure in it are not.
	Lines []int
	// Calls are the calls that it makes, the outermost first.
	Calls []Call `json:",omitempty"`
	// InHelper tells that its function calls Helper, as a test's helpers do.
	InHelper bool `json:",omitempty"`
	// HoldsLock tells that its function has called Lock and not yet Unlock.
	HoldsLock bool `json:",omitempty"`
}

// A Call is one call in a site.
type Call struct {
	// Name is the function's or method's, without a qualifier.
	Name string
	// Relays tells that the arguments have nothing of the calling function's own: no string literal,
	// no local variable, and no result that it got without its parameters.
	Relays bool `json:",omitempty"`
	// UniqueFormat tells that it is a call such as t.Errorf, whose format no other in its function has.
	UniqueFormat bool `json:",omitempty"`
}

// Call returns the site's call of a function. One that goes by another name here, as a closure does,
// is taken for the outermost call.
func (s Site) Call(name string) Call {
	i := max(0, s.indexOf(name))
	if i == len(s.Calls) {
		return Call{}
	}
	return s.Calls[i]
}

func (s Site) indexOf(name string) int {
	return slices.IndexFunc(s.Calls, func(c Call) bool { return c.Name == name })
}

// A Table holds the sites of one file, each before those inside it.
type Table []Site

// at returns the site on a line. Of several it prefers one that calls callee, and then the innermost.
func (t Table) at(line int, callee string) (found Site, ok bool) {
	for _, s := range slices.Backward(t) {
		if !slices.Contains(s.Lines, line) {
			continue
		}
		if s.indexOf(callee) >= 0 {
			return s, true
		}
		if !ok {
			found, ok = s, true
		}
	}
	return found, ok
}

// An Index finds sites in the files of one binary. It is safe for concurrent use, and a nil Index has none.
type Index struct {
	load   func(file string) Table
	mu     sync.Mutex
	tables map[string]Table
}

// NewIndex returns an index that asks load for a file's table when it is first needed, and never again.
func NewIndex(load func(file string) Table) *Index {
	return &Index{load: load, tables: map[string]Table{}}
}

// At returns the site of a stack frame, which is calling the function named callee.
func (x *Index) At(file string, line int, callee string) (Site, bool) {
	if x == nil {
		return Site{}, false
	}
	return x.table(file).at(line, callee)
}

func (x *Index) table(file string) Table {
	x.mu.Lock()
	defer x.mu.Unlock()
	table, ok := x.tables[file]
	if !ok {
		table = x.load(file)
		x.tables[file] = table
	}
	return table
}
