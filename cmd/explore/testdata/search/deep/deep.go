package deep

import "github.com/seedsweep/seedsweep/sim"

func Sign(n int) int {
	if n < 0 {
		sim.Reachable("negative")
		return -1
	}
	if n == 3 {
		sim.Reachable("three")
	}
	return 1
}
