package sdk

import (
	"math/rand/v2"
	"testing"

	"github.com/antithesishq/antithesis-sdk-go/assert"
)

func init() { assert.Reachable("booted", nil) }

func TestAssertions(t *testing.T) {
	n := rand.IntN(10)
	assert.Sometimes(n%2 == 0, `even, "or" {so}`, nil)
	if n > 10 {
		assert.Reachable("large", nil)
	}
	assert.Always(n != 7, "not seven", map[string]any{"n": n, "message": "a decoy", "condition": true})
}
