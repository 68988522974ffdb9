package history

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

// bruteForce tries every order, straight from the definition.
func bruteForce[S, I any, O comparable](m Model[S, I, O], state S, ops []operation[I, O]) bool {
	if !slices.ContainsFunc(ops, func(op operation[I, O]) bool { return op.ret != never }) {
		return true
	}
	for i, op := range ops {
		if slices.ContainsFunc(ops, func(other operation[I, O]) bool { return other.ret < op.call }) {
			continue
		}
		next, output := m.Step(state, op.input)
		if (op.ret == never || output == op.output) && bruteForce(m, next, slices.Concat(ops[:i], ops[i+1:])) {
			return true
		}
	}
	return false
}

// randomHistory overlaps up to 8 operations on a real object. Some time out, and some outputs are made up.
func randomHistory[S, I any](random *rand.Rand, m Model[S, I, int], input func(*rand.Rand) I) *Recorder[S, I, int] {
	h, state := New(m), m.Init
	var running []func()
	for left := 1 + random.IntN(8); left > 0 || len(running) > 0; {
		if len(running) > 0 && (left == 0 || random.IntN(3) > 0) {
			i := random.IntN(len(running))
			running[i]()
			running = slices.Delete(running, i, i+1)
			continue
		}
		left--
		in := input(random)
		call := h.Begin("client", in)
		running = append(running, func() {
			next, output := m.Step(state, in)
			switch random.IntN(8) {
			case 0:
			case 1, 2:
				state = next
			case 3:
				call.Return(random.IntN(3))
			default:
				state = next
				call.Return(output)
			}
		})
	}
	return h
}

func agreesWithBruteForce[S, I any](t *testing.T, m Model[S, I, int], input func(*rand.Rand) I) {
	const seeds = 3000
	violations := 0
	for seed := range uint64(seeds) {
		h := randomHistory(rand.New(rand.NewPCG(seed, 0)), m, input)
		ops, err := h.parts()[0], h.Check()
		if want := bruteForce(m, m.Init, ops); (err == nil) != want || errors.Is(err, ErrUnknown) {
			t.Fatalf("seed %d: got %v, and brute force says %v of %+v", seed, err, want, ops)
		}
		if err != nil {
			violations++
			s := search[S, I, int]{model: m, left: DefaultBudget}
			if smallest := s.reduce(ops); bruteForce(m, m.Init, smallest) {
				t.Fatalf("seed %d: what is shown is linearizable: %v", seed, err)
			}
		}
	}
	if violations < seeds/10 || violations > seeds*9/10 {
		t.Errorf("%d violations in %d histories test too little of one verdict", violations, seeds)
	}
}

func TestRegisterAgreesWithBruteForce(t *testing.T) {
	agreesWithBruteForce(t, Register[int](), func(r *rand.Rand) RegisterOp[int] {
		return []RegisterOp[int]{Read[int](), Write(r.IntN(3))}[r.IntN(2)]
	})
}

func TestQueueAgreesWithBruteForce(t *testing.T) {
	agreesWithBruteForce(t, Queue[int](), func(r *rand.Rand) QueueOp[int] {
		return []QueueOp[int]{Dequeue[int](), Enqueue(1 + r.IntN(2))}[r.IntN(2)]
	})
}

// A counter's operations both read and write, and only several timeouts together may explain an output.
func TestCounterAgreesWithBruteForce(t *testing.T) {
	counter := Model[int, int, int]{
		Step:  func(n, add int) (int, int) { return (n + add) % 4, n },
		Equal: func(a, b int) bool { return a == b },
	}
	agreesWithBruteForce(t, counter, func(r *rand.Rand) int { return r.IntN(3) })
}
