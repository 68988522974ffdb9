// Package internal holds the source of the packages that run inside a simulated binary.
package internal

import "embed"

// Injected is what package overlay adds to the standard library.
//
//go:embed engine/*.go engine/*/*.go model/*.go wire/*.go
var Injected embed.FS
