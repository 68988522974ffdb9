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

// byLine returns the sites of each line.
func (t Table) byLine() map[int][]*Site {
	lines := map[int][]*Site{}
	for i, s := range t {
		for _, line := range s.Lines {
			lines[line] = append(lines[line], &t[i])
		}
	}
	return lines
}

// An Index finds sites in the files of one binary. It is safe for concurrent use, and a nil Index has none.
type Index struct {
	load  func(file string) Table
	mu    sync.Mutex
	files map[string]map[int][]*Site
}

// NewIndex returns an index that asks load for a file's table when it is first needed, and never again.
func NewIndex(load func(file string) Table) *Index {
	return &Index{load: load, files: map[string]map[int][]*Site{}}
}

// At returns the site of a stack frame, which is calling the function named callee. Of several on one
// line it prefers one that calls callee, and then the innermost.
func (x *Index) At(file string, line int, callee string) (Site, bool) {
	if x == nil {
		return Site{}, false
	}
	sites := x.lines(file)[line]
	if len(sites) == 0 {
		return Site{}, false
	}
	for _, s := range slices.Backward(sites) {
		if s.indexOf(callee) >= 0 {
			return *s, true
		}
	}
	return *sites[len(sites)-1], true
}

func (x *Index) lines(file string) map[int][]*Site {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.files[file] == nil {
		x.files[file] = x.load(file).byLine()
	}
	return x.files[file]
}
