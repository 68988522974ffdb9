package cause

import (
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/internal/model"
)

// failingSites returns the sites of a goroutine that failed its test, panicked or exited.
func (c Code) failingSites(f model.Failure) (sites []string) {
	places := c.placesOf(f.Stacks[0].Frames)
	if len(places) == 0 {
		return nil
	}
	library := 0
	if f.Kind == model.TestFailed {
		library = max(0, slices.IndexFunc(places, func(p place) bool { return inTestFile(p.Frame) }))
	}
	chain := throughHelpers(places, library)
	// A dependency may fail for what its caller gave it.
	if own := slices.IndexFunc(places, func(p place) bool { return !inDependency(p.Frame) }); own >= len(chain) {
		chain = append(chain, throughHelpers(places[own:], 0)...)
	}
	// A deferred function that fails while a panic unwinds stands for every panic below it.
	for i := 1; i < len(places); i++ {
		if slices.ContainsFunc(places[i].inner, isPanic) {
			chain = append(chain, throughHelpers(places[i:], 0)...)
		}
	}
	if f.Name != "" && len(chain) == 1 && library == 0 && chain[0].call().UniqueFormat {
		return nil
	}
	sites = keysOf(chain)
	if len(sites) == 0 {
		return nil
	}
	for _, p := range chain {
		class := runtimeError(p.inner)
		if class != "" {
			sites = append(sites, class)
		}
	}
	return sites
}

// throughHelpers returns the first place, and its callers for as long as each only fails on its caller's
// behalf. So many of the first places are an assertion library's.
func throughHelpers(places []place, library int) (chain []place) {
	for i, p := range places {
		// How deep a helper has recurred is no part of the cause.
		if !slices.ContainsFunc(chain, func(q place) bool { return q.Function == p.Function }) {
			chain = append(chain, p)
		}
		if i < library || p.InHelper {
			continue
		}
		calledDirectly := i+1 < len(places) && len(places[i+1].inner) == 0
		if !calledDirectly || !p.call().Relays || i == 0 && !failsOnRequest(p.callee) {
			break
		}
	}
	return chain
}

// failsOnRequest tells whether failing is what the function is for. If another fails, as Unlock
// may, the bug is at its call.
func failsOnRequest(f model.Frame) bool {
	return isPanic(f) || f.Function == "os.Exit" || f.Function == "syscall.Exit" || dirOf(f) == "log" || dirOf(f) == "testing"
}

// runtimeErrors has, for each class of runtime error, the starts of the names of the functions that raise it.
// They differ between versions of Go and between processors, which an id must not.
var runtimeErrors = []struct {
	class     string
	functions []string
}{
	{"nil", []string{"panicmem", "sigpanic", "panicwrap"}},
	{"bounds", []string{"panicBounds", "goPanicIndex", "goPanicSlice"}},
	{"divide", []string{"panicdivide"}},
	{"shift", []string{"panicshift"}},
	{"type", []string{"panicdottype", "panicnildottype", "assertE2I", "typeAssert", "getitab"}},
	{"map", []string{"mapassign", "mapaccess", "mapdelete"}},
	{"make", []string{"makeslice", "makechan", "growslice", "panicmakeslice"}},
	{"send", []string{"chansend", "selectgo"}},
	{"close", []string{"closechan"}},
}

// runtimeError returns the class of the error that the frames raise, or "".
func runtimeError(frames []model.Frame) string {
	first := slices.IndexFunc(frames, isPanic)
	if first < 0 {
		return ""
	}
	for _, f := range frames[first:] {
		for _, e := range runtimeErrors {
			raises := func(name string) bool { return strings.HasPrefix(f.Function, "runtime."+name) }
			if slices.ContainsFunc(e.functions, raises) {
				return e.class
			}
		}
	}
	return ""
}
