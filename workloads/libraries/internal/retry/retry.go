// Package retry waits for a system to recover.
package retry

import "time"

const pause = 250 * time.Millisecond

// For calls try until it returns nil, or limit has passed. It returns the last result.
func For(limit time.Duration, try func() error) error {
	for start := time.Now(); ; time.Sleep(pause) {
		if err := try(); err == nil || time.Since(start) > limit {
			return err
		}
	}
}
