//go:build !linux

package main

import "log"

func main() { log.Fatal("this benchmark runs only on Linux") }
