package ordinary

import "testing"

// This package can hold no workload, so a sweep of workloads has no need to find that it does not compile.
func TestOrdinary(t *testing.T) { undefined() }
