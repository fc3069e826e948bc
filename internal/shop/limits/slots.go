package limits

import (
	"container/list"
	"context"
	"sync"
	"time"
)

// Urgency says what yields under overload.
type Urgency int

// The urgencies, from the first to yield.
const (
	Background Urgency = iota
	Trade
	Essential
)

// maxWait leaves a request that has waited enough of its time to do its work.
const maxWait = 2 * time.Second

// slots bounds the requests at work, and those that wait for a turn.
type slots struct {
	// ceilings is how many may be at work for a request of each urgency still to start.
	ceilings   [Essential + 1]int
	maxWaiting int

	mu      sync.Mutex
	working int
	waiting [Essential + 1]list.List // of chan bool, each told whether it may start
}

// newSlots keeps half from reports, and an eighth from orders, so that a callback seldom waits at all.
func newSlots(concurrency, queue int) *slots {
	return &slots{maxWaiting: queue, ceilings: [...]int{Background: (concurrency + 1) / 2, Trade: concurrency - concurrency/8, Essential: concurrency}}
}

func (s *slots) enter(ctx context.Context, urgency Urgency) bool {
	s.mu.Lock()
	if s.working < s.ceilings[urgency] {
		s.working++
		s.mu.Unlock()
		return true
	}
	if !s.makeRoom(urgency) {
		s.mu.Unlock()
		return false
	}
	verdict := make(chan bool, 1)
	place := s.waiting[urgency].PushBack(verdict)
	s.mu.Unlock()

	select {
	case admitted := <-verdict:
		return admitted
	case <-ctx.Done():
	case <-time.After(maxWait):
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting[urgency].Remove(place)
	return len(verdict) == 1 && <-verdict // it may have come meanwhile
}

// makeRoom reports whether a request may wait. In a full queue, a callback takes the newest order's place.
func (s *slots) makeRoom(urgency Urgency) bool {
	switch orders := &s.waiting[Trade]; {
	case urgency == Background:
		return false
	case orders.Len()+s.waiting[Essential].Len() < s.maxWaiting:
		return true
	case urgency == Essential && orders.Len() > 0:
		orders.Remove(orders.Back()).(chan bool) <- false
		return true
	}
	return false
}

func (s *slots) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.working--
	for urgency := Essential; urgency > Background; urgency-- {
		if queue := &s.waiting[urgency]; queue.Len() > 0 && s.working < s.ceilings[urgency] {
			s.working++
			queue.Remove(queue.Front()).(chan bool) <- true
			return
		}
	}
}

func (s *slots) load() (working, waiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.working, s.waiting[Trade].Len() + s.waiting[Essential].Len()
}
