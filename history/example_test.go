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
