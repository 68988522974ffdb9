// Package explorer runs a workload from a test.
//
// Under the explore command, [Test] is one simulated run of the workload. Under plain go test, it builds
// the package's tests for the simulation and sweeps a small fixed range of seeds.
package explorer

// defaultSeeds is how many seeds Test sweeps under plain go test.
const defaultSeeds = 100

// An Option adjusts [Test].
type Option func(*options)

type options struct {
	seeds  int
	expect []string
}

func newOptions(list []Option) options {
	o := options{seeds: defaultSeeds}
	for _, apply := range list {
		apply(&o)
	}
	return o
}

// Seeds makes plain go test sweep the seeds 0..n, in place of 0..100. The explore command has --seeds for that.
func Seeds(n int) Option {
	return func(o *options) { o.seeds = n }
}

// Expect declares an expected failure, whose message contains text. The explore command shows such a failure
// but does not exit with 1 for it. Under plain go test it must occur.
func Expect(text string) Option {
	return func(o *options) { o.expect = append(o.expect, text) }
}
