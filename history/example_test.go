package history_test

import (
	"fmt"

	"github.com/seedsweep/seedsweep/history"
)

func Example() {
	h := history.New(history.KeyValue[string, int]())
	h.Begin("ann", history.Put("x", 1)).Return(0)
	h.Begin("bob", history.Get[int]("x")).Return(1)
	h.Begin("ann", history.Put("x", 2)) // timed out
	h.Begin("bob", history.Get[int]("x")).Return(1)
	h.Begin("bob", history.Get[int]("x")).Return(2) // so it did happen
	fmt.Println(h.Check())

	h.Begin("eve", history.Get[int]("x")).Return(1)
	fmt.Println(h.Check())
	// Output:
	// <nil>
	// no order explains these operations (4 of 6):
	//   1..2    ann  put(x, 1)
	//   5..     ann  put(x, 2), which may have happened
	//   8..9    bob  get(x) -> 2
	//   10..11  eve  get(x) -> 1
}

func ExampleQueue() {
	h := history.New(history.Queue[string]())
	// These two calls overlap, so either may have taken effect first.
	first := h.Begin("ann", history.Enqueue("a"))
	second := h.Begin("bob", history.Enqueue("b"))
	first.Return("")
	second.Return("")
	h.Begin("eve", history.Dequeue[string]()).Return("b")
	h.Begin("eve", history.Dequeue[string]()).Return("a")
	fmt.Println(h.Check())
	// Output: <nil>
}

// A model of your own says what one operation does to the state. This counter returns its new value.
func ExampleModel() {
	h := history.New(history.Model[int, int, int]{
		Step:     func(count, add int) (int, int) { return count + add, count + add },
		Equal:    func(a, b int) bool { return a == b },
		Describe: func(add, count int) string { return fmt.Sprintf("add(%d) -> %d", add, count) },
	})
	h.Begin("ann", 1).Return(1)
	h.Begin("bob", 2).Return(3)
	fmt.Println(h.Check() == nil)

	h.Begin("ann", 1).Return(2) // bob's addition was lost
	fmt.Println(h.Check() == nil)
	// Output:
	// true
	// false
}
