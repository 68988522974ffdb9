package history

import (
	"fmt"
	"slices"
)

// A Model says how an object behaves with one client: S is its state, I an operation and O an output.
type Model[S, I any, O comparable] struct {
	// Init is the first state.
	Init S
	// Step performs an operation. It must be deterministic, and must not change the state that it is given.
	Step func(state S, input I) (S, O)
	// Equal tells whether two states are the same.
	Equal func(a, b S) bool
	// Partition, if set, returns a comparable key for the independent part that an operation touches.
	// Each part starts from Init and is checked alone, which is much cheaper.
	Partition func(input I) any
	// Describe, if set, shows an operation and its output in reports. If not, package fmt shows both.
	// An operation with no known output is always shown by fmt.
	Describe func(input I, output O) string
}

// A RegisterOp is a [Read] or a [Write].
type RegisterOp[V comparable] struct {
	write bool
	value V
}

// Read outputs a register's value.
func Read[V comparable]() RegisterOp[V] { return RegisterOp[V]{} }

// Write sets a register's value, and outputs the zero value.
func Write[V comparable](value V) RegisterOp[V] { return RegisterOp[V]{write: true, value: value} }

func (op RegisterOp[V]) String() string {
	if op.write {
		return fmt.Sprintf("write(%v)", op.value)
	}
	return "read()"
}

func (op RegisterOp[V]) step(state V) (next, output V) {
	if op.write {
		return op.value, output
	}
	return state, state
}

// Register models one variable, which starts as the zero value.
func Register[V comparable]() Model[V, RegisterOp[V], V] {
	return Model[V, RegisterOp[V], V]{
		Step:     func(state V, op RegisterOp[V]) (V, V) { return op.step(state) },
		Equal:    func(a, b V) bool { return a == b },
		Describe: func(op RegisterOp[V], output V) string { return describe(op, output, op.write) },
	}
}

// A KeyValueOp is a [Get] or a [Put].
type KeyValueOp[K, V comparable] struct {
	key      K
	register RegisterOp[V]
}

// Get outputs a key's value. The key's type can be inferred, as in Get[int]("x").
func Get[V, K comparable](key K) KeyValueOp[K, V] { return KeyValueOp[K, V]{key: key} }

// Put sets a key's value, and outputs the zero value.
func Put[K, V comparable](key K, value V) KeyValueOp[K, V] {
	return KeyValueOp[K, V]{key, Write(value)}
}

func (op KeyValueOp[K, V]) String() string {
	if op.register.write {
		return fmt.Sprintf("put(%v, %v)", op.key, op.register.value)
	}
	return fmt.Sprintf("get(%v)", op.key)
}

// KeyValue models a map in which a missing key has the zero value. So a deletion is a Put of that.
func KeyValue[K, V comparable]() Model[V, KeyValueOp[K, V], V] {
	return Model[V, KeyValueOp[K, V], V]{
		Step:      func(state V, op KeyValueOp[K, V]) (V, V) { return op.register.step(state) },
		Equal:     func(a, b V) bool { return a == b },
		Partition: func(op KeyValueOp[K, V]) any { return op.key },
		Describe:  func(op KeyValueOp[K, V], output V) string { return describe(op, output, op.register.write) },
	}
}

// A QueueOp is an [Enqueue] or a [Dequeue].
type QueueOp[V comparable] struct {
	enqueue bool
	value   V
}

// Enqueue adds a value to a queue, and outputs the zero value.
func Enqueue[V comparable](value V) QueueOp[V] { return QueueOp[V]{enqueue: true, value: value} }

// Dequeue removes and outputs the oldest value, or outputs the zero value if the queue is empty.
func Dequeue[V comparable]() QueueOp[V] { return QueueOp[V]{} }

func (op QueueOp[V]) String() string {
	if op.enqueue {
		return fmt.Sprintf("enqueue(%v)", op.value)
	}
	return "dequeue()"
}

// Queue models an unbounded first-in-first-out queue, which starts empty.
func Queue[V comparable]() Model[[]V, QueueOp[V], V] {
	return Model[[]V, QueueOp[V], V]{
		Step: func(state []V, op QueueOp[V]) (next []V, output V) {
			switch {
			case op.enqueue:
				return append(slices.Clip(state), op.value), output
			case len(state) == 0:
				return state, output
			}
			return state[1:], state[0]
		},
		Equal:    slices.Equal[[]V],
		Describe: func(op QueueOp[V], output V) string { return describe(op, output, op.enqueue) },
	}
}

// describe leaves out the output of an operation that has none to give, unless one was recorded by mistake.
func describe[O comparable](input any, output O, void bool) string {
	var none O
	if void && output == none {
		return fmt.Sprint(input)
	}
	return fmt.Sprintf("%v -> %v", input, output)
}
