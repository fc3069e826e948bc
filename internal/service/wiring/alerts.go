package wiring

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/service/console"
	"github.com/reconctl/reconctl/jobs"
)

const queueAlerts = "alerts"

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

// alert sends a message to every alert target once the caller's transaction commits.
func (s *Service) alert(ctx context.Context, tx pgx.Tx, message alerts.Message) error {
	return s.queue.Insert(ctx, tx, raiseAlert{message})
}

func (s *Service) addAlerts() error {
	s.Jobs.AddQueue(queueAlerts, 4)
	jobs.Handle(s.Jobs, jobs.Timeout, func(ctx context.Context, job raiseAlert) error {
		s.Logger.Warn("alert", "severity", job.Message.Severity, "title", job.Message.Title, "text", job.Message.Text)
		var sends []river.JobArgs
		for target := range s.Settings.Alerts {
			sends = append(sends, sendAlert{target, job.Message})
		}
		return pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error { return s.queue.Insert(ctx, tx, sends...) })
	})
	jobs.Handle(s.Jobs, jobs.Timeout, func(ctx context.Context, job sendAlert) error {
		if job.Target >= len(s.Settings.Alerts) {
			return errors.New("this server's configuration has no such alert target")
		}
		job.Message.Link = s.Settings.BrowserURL() + console.Root + job.Message.Page
		return alerts.Send(ctx, s.Settings.Alerts[job.Target].Target(), job.Message, s.Now())
	})
	return nil
}
