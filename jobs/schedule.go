package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/riverqueue/river"
	"golang.org/x/time/rate"
)

// SweepInterval leaves most of the five seconds in which an expired order must be closed to the channel.
const SweepInterval = 500 * time.Millisecond

// complaintInterval keeps an outage from flooding the log.
const complaintInterval = 10 * time.Second

const readOnlyTransaction = "25006"

// duty is something that every server does now and then. Its SQL keeps two servers from doing the same part.
type duty struct {
	name     string
	interval time.Duration
	timeout  time.Duration
	pass     func(context.Context) (more bool, err error)
	next     time.Time // for Step
}

// Every adds a duty whose pass is repeated at once for as long as it reports more to do.
func (r *Runner) Every(interval, timeout time.Duration, name string, pass func(context.Context) (more bool, err error)) {
	r.duties = append(r.duties, &duty{name: name, interval: interval, timeout: timeout, pass: func(ctx context.Context) (bool, error) {
		more, err := pass(ctx)
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == readOnlyTransaction {
			// After a failover, connections to the old primary stay alive. New ones find the new primary.
			r.queue.pool.Reset()
		}
		return more, err
	}})
}

// Sweep adds a duty that turns due rows into jobs while their lane has room. Claim takes up to limit rows and moves
// their due times on, in the transaction that queues their jobs.
func Sweep[Row any, Job river.JobArgs](r *Runner, lane Lane, limit int, claim func(context.Context, pgx.Tx, int) ([]Row, error), jobOf func(Row) Job) {
	r.Every(SweepInterval, Timeout, "sweep "+lane.Queue, func(ctx context.Context) (bool, error) {
		return r.queue.fill(ctx, lane, limit, func(ctx context.Context, tx pgx.Tx, limit int) (jobs []river.JobArgs, _ error) {
			rows, err := claim(ctx, tx, limit)
			for _, row := range rows {
				jobs = append(jobs, jobOf(row))
			}
			return jobs, err
		})
	})
}

func (d *duty) do(ctx context.Context) error {
	for more := true; more; {
		bounded, cancel := context.WithTimeout(ctx, d.timeout)
		var err error
		more, err = d.pass(bounded)
		cancel()
		if err != nil {
			return fmt.Errorf("%s: %w", d.name, err)
		}
	}
	return nil
}

func (d *duty) keep(ctx context.Context, logger *slog.Logger) {
	ticker := time.NewTicker(d.interval)
	defer ticker.Stop()
	complaints := rate.Sometimes{Interval: complaintInterval}
	for {
		if err := d.do(ctx); err != nil && ctx.Err() == nil {
			complaints.Do(func() { logger.Error("scheduled work failed", "error", err) })
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// doIfDue does a sweep every time, since what a caller has just done may be due at once.
func (d *duty) doIfDue(ctx context.Context, now time.Time) error {
	if d.interval > SweepInterval && now.Before(d.next) {
		return nil
	}
	d.next = now.Add(d.interval)
	return d.do(ctx)
}
