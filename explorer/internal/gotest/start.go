// Package gotest learns what the go test command that started this process asked for, so that the
// simulated copy of a test is built and run in the same way.
package gotest

import (
	"os"
	"slices"
)

// These are read before a test can change them, as t.Chdir and t.Setenv do. The simulated copy of the test
// makes such changes itself.
var (
	// packageDir is where go test starts a test binary.
	packageDir, _ = os.Getwd()
	startEnviron  = os.Environ()
	startArgs     = slices.Clone(os.Args)
)
