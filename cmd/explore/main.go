// Explore runs Go tests in a deterministic simulation over many seeds, and replays the runs that fail.
//
// docs/cli.md describes its commands, flags and exit statuses.
package main

import "github.com/seedsweep/seedsweep/explorer/cli"

func main() { cli.Main() }
