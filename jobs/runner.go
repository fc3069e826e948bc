// Package jobs runs the service's background work on River, shared among any number of servers.
//
// Work that is wanted at once is queued in the transaction that causes it. Work that is wanted later is a due
// time on its own row, committed with its cause, and a sweep queues it when that time comes. Taking work only
// moves its due time on, so a job that is lost with its server is queued again. Every job is safe to repeat.
package jobs

import (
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
	"golang.org/x/time/rate"

	"github.com/reconctl/reconctl/internal/service/parts"
)

// Each kind of work has a queue of its own, so that a slow shop or a rush of closings never delays a refund.
const (
	queueOrders  = "orders"
	queueRefunds = "refunds"
	queueEvents  = "events"
	queueAlerts  = "alerts"
)

const (
	// jobTimeout ends a job before its work is due again.
	jobTimeout = 25 * time.Second
	// maxAttempts, with River's back-off, spans about six minutes. Then the job gets a ticket.
	maxAttempts = 5
)

// tools is what the jobs work with.
type tools struct {
	parts.Parts
	Queue *Queue
}

// Runner works the queues and keeps the schedule.
type Runner struct {
	config   tools
	workers  *river.Workers
	queues   map[string]river.QueueConfig
	handlers map[string]func(ctx context.Context, args []byte) error
	duties   []*duty
	finished *prometheus.CounterVec
}

// NewRunner makes the runner of `reconctl serve`. Nothing happens until Run or Step.
func NewRunner(p parts.Parts, queue *Queue) *Runner {
	r := &Runner{
		config: tools{p, queue}, workers: river.NewWorkers(), handlers: map[string]func(context.Context, []byte) error{},
		// Workers mostly wait for a channel or the shop, so there are many.
		queues: map[string]river.QueueConfig{queueOrders: {MaxWorkers: 200}, queueRefunds: {MaxWorkers: 100}},
		finished: promauto.With(p.Registry).NewCounterVec(prometheus.CounterOpts{
			Name: "reconctl_jobs_total", Help: "Background jobs that ran.",
		}, []string{"kind", "result"}),
	}
	r.addOrderJobs()
	r.addRefundJobs()
	r.addEventJobs()
	r.addAlertJobs()
	r.addNightlyJobs()
	r.addRepairJobs()
	r.addAuditJobs()
	r.addSaleJobs()
	return r
}

// worker adapts a function to River.
type worker[Args river.JobArgs] struct {
	river.WorkerDefaults[Args]
	timeout time.Duration
	work    func(context.Context, Args) error
}

func (w *worker[Args]) Work(ctx context.Context, job *river.Job[Args]) error {
	return w.work(ctx, job.Args)
}
func (w *worker[Args]) Timeout(*river.Job[Args]) time.Duration { return w.timeout }

// handle makes work the way to do one kind of job.
func handle[Args river.JobArgs](r *Runner, timeout time.Duration, work func(context.Context, Args) error) {
	var none Args
	counted := func(ctx context.Context, args Args) error {
		err, result := work(ctx, args), "ok"
		if err != nil {
			result = "error"
		}
		r.finished.WithLabelValues(args.Kind(), result).Inc()
		return err
	}
	river.AddWorker(r.workers, &worker[Args]{timeout: timeout, work: counted})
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
	for _, d := range r.duties {
		schedule.Go(func() { d.keep(ctx, r.config.Logger) })
	}
	schedule.Wait()
	return stopQueues(ctx, client)
}

// startQueues gives no client if ctx ends first. River rides out an outage once it runs, but not while it starts.
func (r *Runner) startQueues(ctx context.Context) (*river.Client[pgx.Tx], error) {
	complaints := rate.Sometimes{Interval: complaintInterval}
	for {
		client, err := river.NewClient(riverpgxv5.New(r.config.Pool), &river.Config{
			Workers: r.workers, Queues: r.queues, ErrorHandler: failures{r},
			Logger:                      slog.New(warningsOnly{r.config.Logger.Handler()}),
			FetchCooldown:               10 * time.Millisecond,
			JobTimeout:                  jobTimeout,
			RescueStuckJobsAfter:        2 * jobTimeout,
			CompletedJobRetentionPeriod: time.Hour, // what a job did is in the books
		})
		if err != nil {
			return nil, err
		}
		if err = client.Start(context.WithoutCancel(ctx)); err == nil {
			// A queue whose connection closes under it is left unworked, with no error.
			if err = r.config.Pool.Ping(context.WithoutCancel(ctx)); err == nil {
				return client, nil
			}
			err = errors.Join(err, stopQueues(ctx, client))
		}
		complaints.Do(func() { r.config.Logger.Error("the job queue cannot start; trying again", "error", err) })
		select {
		case <-ctx.Done():
			return nil, nil
		case <-time.After(sweepInterval):
		}
	}
}

func stopQueues(ctx context.Context, client *river.Client[pgx.Tx]) (err error) {
	for _, stop := range []func(context.Context) error{client.Stop, client.StopAndCancel} {
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		err = stop(patience)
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
		err = errors.Join(err, d.doIfDue(ctx, r.config.Now()))
	}
	for {
		var kind string
		var args []byte
		next := r.config.Pool.QueryRow(ctx, `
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
