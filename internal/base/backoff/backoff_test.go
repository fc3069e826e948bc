package backoff

import (
	"math"
	"testing"
	"time"
)

func TestAWaitDoublesUpToItsLimitAndNeverOverflows(t *testing.T) {
	for times, want := range map[int]time.Duration{-1: time.Minute, 0: time.Minute, 3: 8 * time.Minute, 6: time.Hour, math.MaxInt: time.Hour} {
		if got := Doubled(time.Minute, times, time.Hour); got != want {
			t.Errorf("doubled %d times: got %v, want %v", times, got, want)
		}
	}
}
