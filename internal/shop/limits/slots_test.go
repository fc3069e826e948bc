package limits

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheLessUrgentYieldFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlots(8, 2)
		ask := func(urgency Urgency) chan bool {
			verdict := make(chan bool, 1)
			go func() { verdict <- s.enter(t.Context(), urgency) }()
			synctest.Wait()
			return verdict
		}
		want := func(what string, verdict chan bool, admitted bool) {
			t.Helper()
			if synctest.Wait(); len(verdict) == 0 || <-verdict != admitted {
				t.Fatalf("%s: want admitted = %t", what, admitted)
			}
		}
		for range 4 {
			want("a report with room", ask(Background), true)
		}
		want("a report at half", ask(Background), false)
		for range 3 {
			want("an order with room", ask(Trade), true)
		}
		older, newer := ask(Trade), ask(Trade)
		want("an order with the queue full", ask(Trade), false)
		want("a callback in the reserve", ask(Essential), true)
		callback := ask(Essential)
		want("the newest order", newer, false)
		s.leave()
		want("the callback that waited", callback, true)
		s.leave()
		s.leave()
		want("the order that waited", older, true)

		late := ask(Trade)
		time.Sleep(maxWait)
		want("an order that waited too long", late, false)
	})
}

func TestSlotsStayWithinTheirBounds(t *testing.T) {
	s := newSlots(8, 16)
	var working, admitted atomic.Int64
	var crowd sync.WaitGroup
	for seed := range uint64(240) {
		crowd.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 50 {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.IntN(500))*time.Microsecond)
				if s.enter(ctx, Urgency(random.IntN(3))) {
					admitted.Add(1)
					if _, waiting := s.load(); working.Add(1) > 8 || waiting > 16 {
						t.Error("past a bound")
					}
					time.Sleep(50 * time.Microsecond)
					working.Add(-1)
					s.leave()
				}
				cancel()
			}
		})
	}
	crowd.Wait()
	if working, waiting := s.load(); working != 0 || waiting != 0 || admitted.Load() == 0 {
		t.Errorf("%d admitted, and then %d at work and %d waiting", admitted.Load(), working, waiting)
	}
}
