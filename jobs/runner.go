// Package jobs runs the service's background work on River, shared among any number of servers.
//
// Work that is wanted at once is queued in the transaction that causes it. Work that is wanted later is a due
// time on its own row, committed with its cause, and a sweep queues it when that time comes. Taking work only
// moves its due time on, so a job that is lost with its server is queued again. Every job is safe to repeat.
package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"
	"golang.org/x/time/rate"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/fsm/payments"
)

const (
	// Timeout ends a job before its work is due again.
	Timeout = 25 * time.Second
	// maxAttempts, with River's back-off, spans about six minutes. Then the job gets a ticket.
	maxAttempts = 5
)

// Options adjust a Runner. The zero value is usable.
type Options struct {
	// Now is the clock, time.Now by default. Give the machine the same one.
	Now func() time.Time
	// Logger is slog.Default() by default.
	Logger *slog.Logger
	// Registry takes the metrics, if it is given.
	Registry prometheus.Registerer
}

// Runner works the queues and keeps the schedule.
type Runner struct {
	options  Options
	queue    *Queue
	workers  *river.Workers
	queues   map[string]river.QueueConfig
	handlers map[string]func(ctx context.Context, args []byte) error
	duties   []*duty
	finished *prometheus.CounterVec
	watchdog watchdog

	keepDone, keepFailed time.Duration
}

// NewRunner makes a runner that expires and closes orders, asks about late payments, and sends and follows refunds.
// Call it before the machine is used, which must have been given queue.Enqueue. Nothing happens until Run or Step.
func NewRunner(queue *Queue, machine *fsm.Machine, cashier *payments.Cashier, options Options) *Runner {
	if options.Now == nil {
		options.Now = time.Now
	}
	options.Logger = cmp.Or(options.Logger, slog.Default())
	r := &Runner{
		options: options, queue: queue, workers: river.NewWorkers(),
		queues: map[string]river.QueueConfig{}, handlers: map[string]func(context.Context, []byte) error{},
		finished: promauto.With(options.Registry).NewCounterVec(prometheus.CounterOpts{
			Name: "reconctl_jobs_total", Help: "Background jobs that ran.",
		}, []string{"kind", "result"}),
	}
	for _, account := range cashier.Accounts() {
		queue.served[account] = true
	}
	r.addOrderJobs(machine, cashier)
	r.addRefundJobs(machine, cashier)
	return r
}

// AddQueue has this server work a queue, with so many jobs in hand at once. Give each kind of work its own, so that
// a rush of one never delays another.
func (r *Runner) AddQueue(name string, workers int) {
	r.queues[name] = river.QueueConfig{MaxWorkers: workers}
}

// worker adapts a function to River.
type worker[Args river.JobArgs] struct {
	river.WorkerDefaults[Args]
	watchdog *watchdog
	timeout  time.Duration
	work     func(context.Context, Args) error
}

func (w *worker[Args]) Work(ctx context.Context, job *river.Job[Args]) error {
	defer w.watchdog.begin(job.Queue)()
	return w.work(ctx, job.Args)
}
func (w *worker[Args]) Timeout(*river.Job[Args]) time.Duration { return w.timeout }

// ErrRescheduled is for a job to return when its work failed and its row is due again. It counts as a failure, and the
// job is not retried.
var ErrRescheduled = errors.New("the work failed, and is due again")

// Handle makes work the way to do one kind of job.
func Handle[Args river.JobArgs](r *Runner, timeout time.Duration, work func(context.Context, Args) error) {
	var none Args
	counted := func(ctx context.Context, args Args) error {
		err, result := work(ctx, args), "ok"
		if err != nil {
			result = "error"
		}
		r.finished.WithLabelValues(args.Kind(), result).Inc()
		if errors.Is(err, ErrRescheduled) {
			return nil
		}
		return err
	}
	river.AddWorker(r.workers, &worker[Args]{watchdog: &r.watchdog, timeout: timeout, work: counted})
	r.handlers[none.Kind()] = func(ctx context.Context, encoded []byte) error {
		var args Args
		if err := json.Unmarshal(encoded, &args); err != nil {
			return err
		}
		return counted(ctx, args)
	}
}

// Run works until ctx ends, and then gives the jobs in hand a few seconds to finish. It waits out a database that is down.
func (r *Runner) Run(ctx context.Context) error {
	client, err := r.startQueues(ctx)
	if client == nil {
		return err
	}
	var schedule sync.WaitGroup
	schedule.Go(func() { r.watchQueues(ctx, client) })
	for _, d := range r.duties {
		schedule.Go(func() { d.keep(ctx, r.options.Logger) })
	}
	schedule.Wait()
	return stopQueues(ctx, client)
}

// KeepFinished sets how long the queue keeps the jobs that succeeded, and those that it gave up on. By default that is
// an hour and a week. Call it before Run.
func (r *Runner) KeepFinished(done, failed time.Duration) { r.keepDone, r.keepFailed = done, failed }

// startQueues gives no client if ctx ends first. River rides out an outage once it runs, but not while it starts.
func (r *Runner) startQueues(ctx context.Context) (*river.Client[pgx.Tx], error) {
	complaints := rate.Sometimes{Interval: complaintInterval}
	for {
		client, err := river.NewClient(riverpgxv5.New(r.queue.pool), &river.Config{
			Workers: r.workers, Queues: r.queues, ErrorHandler: failures{r},
			Hooks:                       []rivertype.Hook{river.HookMetricEmitFunc(r.watchdog.noteFetch)},
			Logger:                      slog.New(warningsOnly{r.options.Logger.Handler()}),
			FetchCooldown:               10 * time.Millisecond,
			JobTimeout:                  Timeout,
			RescueStuckJobsAfter:        2 * Timeout,
			CompletedJobRetentionPeriod: cmp.Or(r.keepDone, time.Hour), // what a job did is in the books
			DiscardedJobRetentionPeriod: r.keepFailed,
		})
		if err != nil {
			return nil, err
		}
		if err = client.Start(context.WithoutCancel(ctx)); err == nil {
			r.watchdog.setTrouble(nil)
			return client, nil
		}
		r.watchdog.setTrouble(errors.New("the job queues have not started"))
		complaints.Do(func() { r.options.Logger.Error("the job queue cannot start; trying again", "error", err) })
		select {
		case <-ctx.Done():
			return nil, nil
		case <-time.After(SweepInterval):
		}
	}
}

func stopQueues(ctx context.Context, client *river.Client[pgx.Tx]) (err error) {
	for _, stop := range []func(context.Context) error{client.Stop, client.StopAndCancel} {
		bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		err = stop(bounded)
		cancel()
		if err == nil {
			break
		}
	}
	return err
}

// Step does on the caller's goroutine what Run would have done by now: the duties that are due by the clock,
// then the queued jobs, oldest first. It reports whether there was any job. A job that fails is not retried,
// but its work comes due again. Use it in place of Run, to drive the service from a clock of your own.
func (r *Runner) Step(ctx context.Context) (worked bool, err error) {
	for _, d := range r.duties {
		err = errors.Join(err, d.doIfDue(ctx, r.options.Now()))
	}
	for {
		var kind string
		var args []byte
		next := r.queue.pool.QueryRow(ctx, `
			DELETE FROM river_job WHERE id = (SELECT id FROM river_job WHERE state = 'available' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
			RETURNING kind, args`).Scan(&kind, &args)
		if errors.Is(next, pgx.ErrNoRows) {
			return worked, err
		} else if next != nil {
			return worked, errors.Join(err, next)
		}
		worked, err = true, errors.Join(err, r.handlers[kind](ctx, args))
	}
}

// warningsOnly keeps River's routine chatter out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
