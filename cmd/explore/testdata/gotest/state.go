// Package gotest passes its tests until something outside their source says otherwise.
package gotest

// linked is for -ldflags to set.
var linked = "good"

func compiled() string { return "good" }
