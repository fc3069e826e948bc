package batch

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestALoneRequestStartsAtOnceAndOthersShareTheNextBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batches, release := make(chan []int, 10), make(chan struct{})
		queue := NewQueue(2, func(_ context.Context, requests []int, _ bool) ([]Answer[int], error) {
			batches <- requests
			<-release
			return make([]Answer[int], len(requests)), nil
		})
		send := func(requests int) {
			for i := range requests {
				go func() { _, _ = queue.Do(t.Context(), i) }()
			}
			synctest.Wait()
		}
		expect := func(when string, size int) {
			t.Helper()
			synctest.Wait()
			got := 0
			if len(batches) > 0 {
				got = len(<-batches)
			}
			if got != size {
				t.Errorf("%s: a batch of %d, want %d", when, got, size)
			}
		}
		send(1)
		expect("alone", 1)
		send(worthSecondWriter - 1)
		expect("too few beside a batch in hand", 0)
		send(1)
		expect("enough for the second writer", worthSecondWriter)
		send(5)
		expect("with both writers busy", 0)
		release <- struct{}{}
		release <- struct{}{}
		expect("once both are free", 5)
		send(1)
		expect("behind that batch", 0)
		time.Sleep(longestWait)
		expect("when that batch is slow", 1)
		close(release)
	})
}
