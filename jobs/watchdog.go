package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// stalledAfter is a number of sweep intervals, in each of which the database answered. A queue that is worked looks for
// jobs every second. Intervals are counted rather than timed, so that an outage or a frozen process is not taken for a stall.
const stalledAfter = 10

// watchdog notices a queue that nobody works. River leaves one so, with no error, if a connection closes as it starts.
type watchdog struct {
	mu      sync.Mutex
	queues  map[string]*pulse
	trouble error
}

type pulse struct {
	inHand int
	quiet  int // intervals since it last looked for jobs or had one in hand
}

// Ready gives an error while Run cannot start the queues, or has found one that is not being worked.
func (r *Runner) Ready() error {
	r.watchdog.mu.Lock()
	defer r.watchdog.mu.Unlock()
	return r.watchdog.trouble
}

func (w *watchdog) setTrouble(trouble error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trouble = trouble
}

func (w *watchdog) change(queue string, change func(*pulse)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queues == nil {
		w.queues = map[string]*pulse{}
	}
	if w.queues[queue] == nil {
		w.queues[queue] = &pulse{}
	}
	change(w.queues[queue])
}

func (w *watchdog) noteFetch(_ context.Context, emitted *rivertype.HookMetricEmitParams) {
	if fetch, ok := emitted.Metric.(*rivertype.JobGetAvailableCountMetric); ok {
		w.change(fetch.Queue, func(p *pulse) { p.quiet = 0 })
	}
}

// begin counts a job in hand, since a queue whose workers are all busy looks for no more.
func (w *watchdog) begin(queue string) (end func()) {
	w.change(queue, func(p *pulse) { p.inHand, p.quiet = p.inHand+1, 0 })
	return func() { w.change(queue, func(p *pulse) { p.inHand, p.quiet = p.inHand-1, 0 }) }
}

// watchQueues restarts each stalled queue, again and again until it looks for jobs.
func (r *Runner) watchQueues(ctx context.Context, client *river.Client[pgx.Tx]) {
	watch := duty{name: "watch the queues", interval: SweepInterval, timeout: Timeout, pass: func(ctx context.Context) (_ bool, err error) {
		if err := r.queue.pool.Ping(ctx); err != nil {
			return false, err
		}
		var stalled, toRestart []string
		for queue := range r.queues {
			r.watchdog.change(queue, func(p *pulse) {
				if p.inHand == 0 {
					p.quiet++
				}
				if p.quiet >= stalledAfter {
					stalled = append(stalled, queue)
				}
				if p.quiet >= stalledAfter && p.quiet%stalledAfter == 0 {
					toRestart = append(toRestart, queue)
				}
			})
		}
		var trouble error
		if slices.Sort(stalled); len(stalled) > 0 {
			trouble = fmt.Errorf("job queues are not being worked: %s", strings.Join(stalled, ", "))
		}
		r.watchdog.setTrouble(trouble)
		for _, queue := range toRestart {
			r.options.Logger.Error("a job queue is not being worked; restarting it", "queue", queue)
			err = errors.Join(err, client.Queues().Remove(ctx, queue), client.Queues().Add(queue, r.queues[queue]))
		}
		return false, err
	}}
	watch.keep(ctx, r.options.Logger)
}
