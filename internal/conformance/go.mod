module github.com/seedsweep/seedsweep/internal/conformance

go 1.26.0

require (
	golang.org/x/net v0.64.0
	golang.org/x/sys v0.50.0
)
