//go:build special

package tagged

import (
	"testing"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

func TestTagged(t *testing.T) {
	explorer.Test(t, func(*sim.World) { sim.Unreachable("tagged") }, explorer.Seeds(2))
}
