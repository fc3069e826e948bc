package jobs

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
)

// raiseAlert logs an alert, and gives each target a job of its own so that each is retried alone.
type raiseAlert struct {
	Message alerts.Message `json:"message"`
}

func (raiseAlert) Kind() string                 { return "raise_alert" }
func (raiseAlert) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: queueAlerts} }

// sendAlert names its target by position, which keeps the target's secret address out of the database.
type sendAlert struct {
	Target  int            `json:"target"`
	Message alerts.Message `json:"message"`
}

func (sendAlert) Kind() string { return "send_alert" }
func (sendAlert) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: queueAlerts, MaxAttempts: 10}
}

// Alert sends a message to every alert target once the caller's transaction commits.
func (q *Queue) Alert(ctx context.Context, tx pgx.Tx, message alerts.Message) error {
	return q.insert(ctx, tx, raiseAlert{message})
}

func (r *Runner) addAlertJobs() {
	c := r.config
	r.queues[queueAlerts] = river.QueueConfig{MaxWorkers: 4}
	handle(r, jobTimeout, func(ctx context.Context, job raiseAlert) error {
		c.Logger.Warn("alert", "severity", job.Message.Severity, "title", job.Message.Title, "text", job.Message.Text)
		var sends []river.JobArgs
		for target := range c.Settings.Alerts {
			sends = append(sends, sendAlert{target, job.Message})
		}
		return pgx.BeginFunc(ctx, c.Pool, func(tx pgx.Tx) error { return c.Queue.insert(ctx, tx, sends...) })
	})
	handle(r, jobTimeout, func(ctx context.Context, job sendAlert) error {
		if job.Target >= len(c.Settings.Alerts) {
			return errors.New("this server's configuration has no such alert target")
		}
		return alerts.Send(ctx, c.Settings.Alerts[job.Target], job.Message, c.Now())
	})
}
