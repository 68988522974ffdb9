//go:build !linux

package main

import (
	"log"

	"github.com/seedsweep/seedsweep/explorer/internal/runner/worker"
)

func main() { log.Fatal(worker.ErrPlatform) }
