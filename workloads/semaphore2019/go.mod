module github.com/seedsweep/seedsweep/workloads/semaphore2019

go 1.26.0

require github.com/seedsweep/seedsweep v0.0.0

require (
	github.com/klauspost/compress v1.20.5 // indirect
	go.uber.org/multierr v1.10.0 // indirect
	go.uber.org/zap v1.28.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/term v0.48.0 // indirect
)

replace github.com/seedsweep/seedsweep => ../..

// A requirement would not do: seedsweep requires a newer x/sync, and the newest requirement wins.
replace golang.org/x/sync => golang.org/x/sync v0.0.0-20190911185100-cd5d95a43a6e
