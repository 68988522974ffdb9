// The problems of the Shrinking Challenge (github.com/jlink/shrinking-challenge), written with sim.Int and
// w.Repeat. A failure's message ends with its example, and "want" gives the problem's stated minimum.
package challenge

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func problem(t *testing.T, want string, f func(w *sim.World) (holds bool, example any)) {
	explorer.Test(t, func(w *sim.World) {
		holds, example := f(w)
		sim.Always(holds, "property", "want", want, "got", fmt.Sprint(example))
	})
}

func list[T any](w *sim.World, most int, element func() T) (all []T) {
	w.Repeat(most, map[string]func(){"add": func() { all = append(all, element()) }})
	return all
}

func integer() int { return sim.Int("n", math.MinInt32, math.MaxInt32) }

func distinct(all []int) int { return len(slices.Compact(slices.Sorted(slices.Values(all)))) }

func TestReverse(t *testing.T) {
	problem(t, "[0 1]", func(w *sim.World) (bool, any) {
		all := list(w, 20, integer)
		reversed := slices.Clone(all)
		slices.Reverse(reversed)
		return slices.Equal(all, reversed), all
	})
}

// The five lists are alike, so they are shown in order.
func TestBound5(t *testing.T) {
	problem(t, "[[] [] [] [-32768] [-1]]", func(w *sim.World) (bool, any) {
		lists := make([][]int16, 5)
		var sums [5]int16
		var total int16
		w.Repeat(10, map[string]func(){"add": func() {
			i, n := sim.Int("list", 0, 4), int16(sim.Int("n", math.MinInt16, math.MaxInt16))
			lists[i], sums[i], total = append(lists[i], n), sums[i]+n, total+n
		}})
		slices.SortFunc(lists, slices.Compare)
		return slices.Max(sums[:]) >= 256 || total < 5*256, lists
	})
}

func nested(w *sim.World, element func() int) [][]int {
	return list(w, 8, func() []int { return list(w, 20, element) })
}

func TestLargeUnionList(t *testing.T) {
	problem(t, "[[0 1 -1 2 -2]]", func(w *sim.World) (bool, any) {
		lists := nested(w, integer)
		return distinct(slices.Concat(lists...)) < 5, lists
	})
}

func TestNestedLists(t *testing.T) {
	problem(t, "[[0 0 0 0 0 0 0 0 0 0 0]]", func(w *sim.World) (bool, any) {
		lists := nested(w, integer)
		return len(slices.Concat(lists...)) <= 10, lists
	})
}

type expression struct {
	operator    int // none, + or /
	literal     int
	left, right *expression
}

func drawExpression(depth int) *expression {
	e := &expression{operator: sim.Int("operator", 0, min(2, 2*depth))}
	if e.operator == 0 {
		e.literal = sim.Int("literal", -10, 10)
	} else {
		e.left, e.right = drawExpression(depth-1), drawExpression(depth-1)
	}
	return e
}

func (e *expression) String() string {
	if e.operator == 0 {
		return fmt.Sprint(e.literal)
	}
	return fmt.Sprintf("(%c %v %v)", " +/"[e.operator], e.left, e.right)
}

// evaluate tells whether a division by a literal zero is written, and whether one by zero happens.
func (e *expression) evaluate() (value int, written, happens bool) {
	if e.operator == 0 {
		return e.literal, false, false
	}
	a, writtenLeft, happensLeft := e.left.evaluate()
	b, writtenRight, happensRight := e.right.evaluate()
	written, happens = writtenLeft || writtenRight, happensLeft || happensRight
	switch {
	case e.operator == 1:
		return a + b, written, happens
	case b == 0:
		return 0, written || e.right.operator == 0, true
	}
	return a / b, written, happens
}

func TestCalculator(t *testing.T) {
	problem(t, "(/ 0 (+ 0 0))", func(*sim.World) (bool, any) {
		e := drawExpression(4)
		_, written, happens := e.evaluate()
		return written || !happens, e
	})
}

func TestLengthList(t *testing.T) {
	problem(t, "[900]", func(*sim.World) (bool, any) {
		all := make([]int, sim.Int("length", 1, 100))
		for i := range all {
			all[i] = sim.Int("n", 0, 1000)
		}
		return slices.Max(all) < 900, all
	})
}

func difference(t *testing.T, want string, lo, hi int) {
	problem(t, want, func(*sim.World) (bool, any) {
		a, b := sim.Int("a", 1, math.MaxInt32), sim.Int("b", 1, math.MaxInt32)
		apart := max(a-b, b-a)
		return a < 10 || apart < lo || apart > hi, []int{a, b}
	})
}

func TestDifferenceZero(t *testing.T)  { difference(t, "[10 10]", 0, 0) }
func TestDifferenceSmall(t *testing.T) { difference(t, "[10 6]", 1, 4) }
func TestDifferenceOne(t *testing.T)   { difference(t, "[10 9]", 1, 1) }

type heap struct {
	key         int
	left, right *heap
}

func drawHeap(least, depth int) *heap {
	if !sim.Chance("node", 0.7*float64(min(depth, 1))) {
		return nil
	}
	key := least + sim.Int("above", 0, 100)
	return &heap{key, drawHeap(key, depth-1), drawHeap(key, depth-1)}
}

func (h *heap) String() string {
	if h == nil {
		return "-"
	}
	return fmt.Sprintf("(%d %v %v)", h.key, h.left, h.right)
}

func merge(a, b *heap) *heap {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.key <= b.key:
		return &heap{a.key, merge(a.right, b), a.left}
	}
	return &heap{b.key, merge(b.right, a), b.left}
}

func (h *heap) keys() []int {
	if h == nil {
		return nil
	}
	return slices.Concat([]int{h.key}, h.right.keys(), h.left.keys())
}

func TestBinaryHeap(t *testing.T) {
	problem(t, "(0 - (0 (0 - -) (1 - -)))", func(*sim.World) (bool, any) {
		h := drawHeap(0, 5)
		return h == nil || slices.IsSorted(merge(h.left, h.right).keys()), h
	})
}

func TestCoupling(t *testing.T) {
	problem(t, "[1 0]", func(w *sim.World) (bool, any) {
		all := list(w, 20, func() int { return sim.Int("index", 0, 10) })
		if slices.ContainsFunc(all, func(j int) bool { return j >= len(all) }) {
			return true, nil
		}
		for i, j := range all {
			if i != j && all[j] == i {
				return false, all
			}
		}
		return true, nil
	})
}

func TestDeletion(t *testing.T) {
	problem(t, "[[0 0] [0]]", func(w *sim.World) (bool, any) {
		all := list(w, 20, integer)
		i := sim.Int("index", 0, 10)
		return i >= len(all) || !slices.Contains(slices.Delete(slices.Clone(all), i, i+1), all[i]), []any{all, all[min(i, len(all)):min(i+1, len(all))]}
	})
}

func TestDistinct(t *testing.T) {
	problem(t, "[0 1 -1]", func(w *sim.World) (bool, any) {
		all := list(w, 20, integer)
		return distinct(all) < 3, all
	})
}
