// Package history records what clients saw of a concurrent object, and checks that it is linearizable:
// that each operation could have taken effect at one instant between its call and its return.
//
// Make a [Recorder] for a [Model], wrap each operation in [Recorder.Begin] and [Call.Return], and end with
// [Recorder.Assert] in a workload, or [Recorder.Check] anywhere. An operation that never returns, such
// as one that timed out, may have happened at any time after its call, or not at all.
//
// The search is github.com/anishathalye/porcupine's. It is bounded in steps, never in time, so a verdict
// depends on the history alone.
package history

import (
	"math"
	"sync"
)

// never is the return time of an operation whose outcome is unknown.
const never = math.MaxInt

// An operation's times count calls and returns. Clocks would not do: nodes disagree on them.
type operation[I any, O comparable] struct {
	client    string
	input     I
	output    O
	call, ret int
	discarded bool
}

// A Recorder collects a history. Any goroutine, on any node, may use it.
type Recorder[S, I any, O comparable] struct {
	// Budget bounds the model steps and state comparisons of a check. Zero means [DefaultBudget].
	Budget int

	model      Model[S, I, O]
	mu         sync.Mutex
	clock      int
	operations []*operation[I, O]
}

// New returns an empty history of an object that should behave as the model does.
func New[S, I any, O comparable](model Model[S, I, O]) *Recorder[S, I, O] {
	if model.Step == nil || model.Equal == nil {
		panic("history: a Model needs Step and Equal")
	}
	return &Recorder[S, I, O]{model: model}
}

// Begin records that a client is about to perform an operation. The client's name is only for reports.
func (r *Recorder[S, I, O]) Begin(client string, input I) Call[O] {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clock++
	op := &operation[I, O]{client: client, input: input, call: r.clock, ret: never}
	r.operations = append(r.operations, op)
	return Call[O]{end: func(output O, discarded bool) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if op.ret != never {
			panic("history: the call has already ended")
		}
		r.clock++
		op.output, op.ret, op.discarded = output, r.clock, discarded
	}}
}

// A Call is an operation in progress. End it at most once. If its outcome is unknown, do not end it.
type Call[O comparable] struct {
	end func(output O, discarded bool)
}

// Return records that the operation happened, with this output.
func (c Call[O]) Return(output O) { c.end(output, false) }

// Discard records that the operation has not happened and never will. A timeout does not show that.
func (c Call[O]) Discard() {
	var none O
	c.end(none, true)
}

// parts returns a copy of the history for each of the model's partitions, in order of first use.
func (r *Recorder[S, I, O]) parts() (parts [][]operation[I, O]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	index := map[any]int{}
	for _, op := range r.operations {
		if op.discarded {
			continue
		}
		var key any
		if r.model.Partition != nil {
			key = r.model.Partition(op.input)
		}
		if _, ok := index[key]; !ok {
			index[key] = len(parts)
			parts = append(parts, nil)
		}
		parts[index[key]] = append(parts[index[key]], *op)
	}
	return parts
}
