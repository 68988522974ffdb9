//go:build linux && (amd64 || arm64)

package engine

import (
	"reflect"
	"slices"

	"github.com/seedsweep/seedsweep/internal/engine/rt"
)

// Finalize implements rt.Engine. Nodes share a heap, but a finalizer belongs to the process that set
// it: only there do its descriptors mean anything, and it dies with that process.
func (e *Engine) Finalize(calls []rt.Finalizer) {
	for len(calls) > 0 {
		p := e.processes[calls[0].Process]
		var own []rt.Finalizer
		calls = slices.DeleteFunc(calls, func(call rt.Finalizer) bool {
			if call.Process == p.id {
				own = append(own, call)
			}
			return call.Process == p.id
		})
		if !p.dead {
			o := e.current.childOrigin()
			o.process = p
			e.observeAll(e.spawn(&o, func() { runFinalizers(own) }))
		}
	}
}

func runFinalizers(calls []rt.Finalizer) {
	for _, call := range calls {
		if call.Cleanup != nil {
			call.Cleanup.Run()
		} else {
			reflect.ValueOf(call.Function).Call([]reflect.Value{reflect.ValueOf(call.Object)})
		}
	}
}
