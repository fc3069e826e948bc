// Package batch commits requests that arrive together in one transaction.
package batch

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// maxSize bounds how long one transaction holds its locks.
	maxSize = 500
	// timeout is under the five seconds that WeChat Pay waits for an answer.
	timeout = 4 * time.Second
	// maxTries is for a lone request that keeps losing races; each loss shows it the winner's row.
	maxTries = 5
	// worthSecondWriter is how many requests are worth a second transaction, which by itself costs as much as a dozen.
	worthSecondWriter = 28
	// longestWait is the longest that fewer wait for it, if the batch in hand is slow.
	longestWait = 5 * time.Millisecond
)

// ErrStale asks for another try, because something changed between a batch's read and its lock.
var ErrStale = errors.New("another writer came first")

// Answer is one request's outcome. Err is its own refusal, or its batch's failure.
type Answer[Out any] struct {
	Value Out
	Err   error
}

// Commit runs requests in one transaction and gives an answer for each, or fails as a whole. retry is
// true after an earlier failure.
type Commit[In, Out any] func(ctx context.Context, requests []In, retry bool) ([]Answer[Out], error)

// Queue groups requests. A request that finds nothing in hand starts at once; the others form the next batch.
type Queue[In, Out any] struct {
	commit  Commit[In, Out]
	writers int

	mu      sync.Mutex
	busy    int
	waiting []*call[In, Out]
	alarm   *time.Timer // fires after longestWait; nil if it is not set
}

type call[In, Out any] struct {
	request   In
	abandoned <-chan struct{}
	answered  chan Answer[Out]
}

// NewQueue makes a queue that has at most the given number of transactions open.
func NewQueue[In, Out any](writers int, commit Commit[In, Out]) *Queue[In, Out] {
	return &Queue[In, Out]{commit: commit, writers: writers}
}

// Do returns once the request's batch has committed or failed. If ctx ends first, the outcome is unknown.
func (q *Queue[In, Out]) Do(ctx context.Context, request In) (Out, error) {
	c := &call[In, Out]{request: request, abandoned: ctx.Done(), answered: make(chan Answer[Out], 1)}
	q.mu.Lock()
	q.waiting = append(q.waiting, c)
	q.dispatch(false)
	q.mu.Unlock()
	select {
	case answer := <-c.answered:
		return answer.Value, answer.Err
	case <-ctx.Done():
		var none Out
		return none, ctx.Err()
	}
}

// dispatch gives waiting requests to free writers. The caller holds the lock.
func (q *Queue[In, Out]) dispatch(overdue bool) {
	for q.busy < q.writers && len(q.waiting) > 0 {
		if q.busy > 0 && len(q.waiting) < worthSecondWriter && !overdue {
			if q.alarm == nil {
				q.alarm = time.AfterFunc(longestWait, q.stopWaiting)
			}
			return
		}
		if q.alarm != nil {
			q.alarm.Stop()
			q.alarm = nil
		}
		if calls := q.take(); len(calls) > 0 {
			q.busy++
			go q.write(calls)
		}
	}
}

func (q *Queue[In, Out]) stopWaiting() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.alarm = nil
	q.dispatch(true)
}

// take passes over requests whose callers have gone.
func (q *Queue[In, Out]) take() []*call[In, Out] {
	calls := make([]*call[In, Out], 0, min(len(q.waiting), maxSize))
	for len(q.waiting) > 0 && len(calls) < maxSize {
		select {
		case <-q.waiting[0].abandoned:
		default:
			calls = append(calls, q.waiting[0])
		}
		q.waiting[0], q.waiting = nil, q.waiting[1:]
	}
	return calls
}

func (q *Queue[In, Out]) write(calls []*call[In, Out]) {
	q.commitOrHalve(calls, 1)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.busy--
	q.dispatch(false)
}

// commitOrHalve halves a batch that one of its requests may have failed, so that the others still commit.
func (q *Queue[In, Out]) commitOrHalve(calls []*call[In, Out], try int) {
	answers, err := q.run(calls, try > 1)
	switch {
	case err == nil:
		for i, c := range calls {
			c.answered <- answers[i]
		}
	case len(calls) > 1 && causedByRequest(err):
		var halves sync.WaitGroup
		half := len(calls) / 2
		if waitedForLock(err) {
			// Side by side, or the free half would wait out the other's lock again and again.
			halves.Go(func() { q.commitOrHalve(calls[:half], 2) })
		} else {
			q.commitOrHalve(calls[:half], 2)
		}
		q.commitOrHalve(calls[half:], 2)
		halves.Wait()
	case try < maxTries && lostRace(err):
		q.commitOrHalve(calls, try+1)
	default:
		for _, c := range calls {
			c.answered <- Answer[Out]{Err: err}
		}
	}
}

var errPanic = errors.New("panic")

func (q *Queue[In, Out]) run(calls []*call[In, Out], retry bool) (answers []Answer[Out], err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
		}
	}()
	requests := make([]In, len(calls))
	for i, c := range calls {
		requests[i] = c.request
	}
	// No one caller's context may end a transaction that others share.
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return q.commit(ctx, requests, retry)
}

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// BrokeConstraint reports whether the database refused a write for what it held.
func BrokeConstraint(err error) bool { return strings.HasPrefix(sqlState(err), "23") }

// lostRace covers integrity violations and deadlocks: on another try, the decision sees the winner's rows.
func lostRace(err error) bool {
	return errors.Is(err, ErrStale) || BrokeConstraint(err) || strings.HasPrefix(sqlState(err), "40")
}

func waitedForLock(err error) bool { return sqlState(err) == "55P03" }

func causedByRequest(err error) bool {
	state := sqlState(err)
	return lostRace(err) || waitedForLock(err) || errors.Is(err, errPanic) ||
		strings.HasPrefix(state, "22") || strings.HasPrefix(state, "54") || strings.HasPrefix(state, "P0")
}
