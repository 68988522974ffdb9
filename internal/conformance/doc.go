// Package conformance holds the simulated kernel to the real one. The packages below it are ordinary
// tests: go test runs them on Linux itself, and the test here runs them, unchanged, in the simulation.
package conformance
