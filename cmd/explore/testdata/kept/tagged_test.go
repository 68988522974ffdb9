//go:build special

package kept

import "testing"

func TestTagged(t *testing.T) { count(t) }
