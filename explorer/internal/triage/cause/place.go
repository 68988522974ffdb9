package cause

import (
	"regexp"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause/site"
	"github.com/seedsweep/seedsweep/internal/model"
)

// A place is one of the user's frames, with its site.
type place struct {
	model.Frame
	site.Site
	// inner holds the frames between it and the next place inward, the innermost first.
	inner []model.Frame
	// callee is the frame that it called, if any.
	callee model.Frame
}

// key names the place whatever its file, line and module's version. It is empty if there is no source for it.
func (p place) key() string {
	if p.Key == "" {
		return ""
	}
	return dirOf(p.Frame) + " " + p.Key
}

func (p place) call() site.Call { return p.Call(sourceName(p.callee)) }

// placesOf returns the user's frames, the innermost first.
func (c Code) placesOf(frames []model.Frame) (places []place) {
	var inner []model.Frame
	var callee model.Frame
	for _, f := range frames {
		switch {
		case dirOf(f) == ".": // a wrapper, which only some builds show
			continue
		case c.isUsers(f):
			s, _ := c.Sites.At(f.File, f.Line, sourceName(callee))
			places = append(places, place{Frame: f, Site: s, inner: inner, callee: callee})
			inner = nil
		default:
			inner = append(inner, f)
		}
		callee = f
	}
	return places
}

// keysOf returns the keys of those places that have one.
func keysOf(places []place) (keys []string) {
	for _, p := range places {
		keys = append(keys, p.key())
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

// isPanic tells whether the frame is the runtime's function behind the built-in panic.
func isPanic(f model.Frame) bool { return f.Function == "runtime.gopanic" || f.Function == "panic" }

var typeArguments = regexp.MustCompile(`\[.*\]`)

// sourceName returns the name by which source code calls the frame's function.
func sourceName(f model.Frame) string {
	if isPanic(f) {
		return "panic"
	}
	name := typeArguments.ReplaceAllString(f.Function, "")
	return name[strings.LastIndexByte(name, '.')+1:]
}
