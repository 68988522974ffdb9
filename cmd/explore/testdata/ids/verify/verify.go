// Package verify is an assertion library that never calls t.Helper.
package verify

import "testing"

// NoError ends the test if there is an error.
func NoError(t *testing.T, err error) {
	if err != nil {
		t.Fatalf("got the error %v", err)
	}
}
