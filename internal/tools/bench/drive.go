package bench

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// retryPause is shorter than Retry-After, so that a sale's time shows how soon the server was back.
const retryPause = 50 * time.Millisecond

// traffic is a numbered run of requests.
type traffic struct {
	count int
	// request appends the request numbered n. It may use scratch.
	request func(request, scratch []byte, n int) []byte
	// insist sends a request again for as long as it gets 429, 503 or no answer.
	insist bool
}

// tally is what one connection saw.
type tally struct {
	latencies []time.Duration
	outcomes  map[string]*int
	failure   error
}

// drive sends traffic until it or the time runs out. Each connection waits for an answer before it sends again.
func (b *bench) drive(ctx context.Context, t traffic, limit time.Duration) (Result, error) {
	var next atomic.Int64
	var connections sync.WaitGroup
	tallies, started := make([]tally, b.Connections), time.Now()
	for i := range tallies {
		connections.Go(func() {
			c := connection{address: b.addresses[i%len(b.addresses)]}
			defer c.close()
			tallies[i] = c.send(ctx, t, &next, started.Add(limit))
		})
	}
	connections.Wait()
	elapsed := time.Since(started)

	result := Result{Connections: b.Connections, Seconds: elapsed.Seconds(), Outcomes: map[string]int{}}
	var latencies []time.Duration
	for _, one := range tallies {
		if one.failure != nil {
			return result, fmt.Errorf("a request got no answer: %w", one.failure)
		}
		latencies = append(latencies, one.latencies...)
		for outcome, count := range one.outcomes {
			result.Outcomes[outcome] += *count
		}
	}
	result.Requests, result.Rate, result.Latency = len(latencies), float64(len(latencies))/elapsed.Seconds(), percentiles(latencies)
	return result, ctx.Err()
}

func (c *connection) send(ctx context.Context, t traffic, next *atomic.Int64, deadline time.Time) tally {
	seen := tally{outcomes: map[string]*int{}}
	var request, outcome []byte
	scratch, again := make([]byte, 0, 1024), false
	for now := time.Now(); now.Before(deadline) && ctx.Err() == nil; now = time.Now() {
		if !again {
			n := int(next.Add(1)) - 1
			if n >= t.count {
				break
			}
			request = t.request(request[:0], scratch, n)
		}
		status, code, err := c.exchange(ctx, request, now)
		if err != nil && !t.insist {
			seen.failure = err
			break
		}
		if outcome = strconv.AppendInt(outcome[:0], int64(status), 10); err != nil {
			outcome = append(outcome[:0], "no answer"...)
		} else if len(code) > 0 {
			outcome = append(append(outcome, ' '), code...)
		}
		count := seen.outcomes[string(outcome)]
		if count == nil {
			count = new(int)
			seen.outcomes[string(outcome)] = count
		}
		*count++
		if again = t.insist && (err != nil || status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable); again {
			time.Sleep(retryPause)
		} else {
			seen.latencies = append(seen.latencies, time.Since(now))
		}
	}
	return seen
}

func percentiles(latencies []time.Duration) Latency {
	if len(latencies) == 0 {
		return Latency{}
	}
	slices.Sort(latencies)
	at := func(percent int) float64 {
		return float64(latencies[(len(latencies)*percent+99)/100-1].Microseconds()) / 1000
	}
	return Latency{P50: at(50), P90: at(90), P99: at(99), Max: at(100)}
}
