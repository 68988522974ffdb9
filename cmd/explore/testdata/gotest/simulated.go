//go:build seedsweep

package gotest

func init() { linked += "" }
