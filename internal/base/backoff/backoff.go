// Package backoff says how long to wait before trying again.
package backoff

import "time"

// Doubled gives the first wait doubled so many times, and never more than the longest.
func Doubled(first time.Duration, times int, longest time.Duration) time.Duration {
	wait := first
	for ; times > 0 && wait < longest; times-- {
		wait *= 2
	}
	return min(wait, longest)
}
