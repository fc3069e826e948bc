package nightly

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/shop/events"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const verifyCause = "verify"

// observer turns what the runs find into tickets and alerts.
type observer struct{ Config }

// Passed files the tickets of every pass. The day's one alert waits for its last bill, unless a brake was set.
func (o observer) Passed(ctx context.Context, tx pgx.Tx, pass runs.Pass) error {
	filed, err := o.Desk.File(ctx, tx, pass.Result)
	if err != nil {
		return err
	}
	o.Logger.Info("day reconciled", "date", pass.Day, "version", pass.Version, "checked", pass.Checked, "findings", pass.Findings,
		"tickets_opened", filed.Opened, "tickets_closed", filed.Closed)
	if o.Outside != nil && pass.Complete() {
		run := events.About{Date: pass.Day.String(), Version: pass.Version, Findings: &pass.Findings, Open: &pass.Open, Complete: new(!pass.Incomplete)}
		if err := events.AnnounceRun(ctx, tx, run, o.Now()); err != nil {
			return err
		}
	}
	if !pass.News && len(filed.Brakes) == 0 {
		return nil
	}
	return o.Alert(ctx, tx, o.passAlert(pass, filed.Brakes))
}

func (o observer) Overdue(ctx context.Context, tx pgx.Tx, status runs.Status) error {
	return o.Alert(ctx, tx, o.overdueAlert(status))
}

func stallCause(day reconcile.Day) string { return "run/" + day.String() }

// Stalled keeps one ticket open for as long as the day fails.
func (o observer) Stalled(ctx context.Context, tx pgx.Tx, day reconcile.Day, problem string) error {
	statements := &pgx.Batch{}
	tickets.Raise(statements, tickets.Ticket{
		Cause: stallCause(day), Kind: kinds.JobFailing, OpenedAt: o.Now(),
		Evidence: fmt.Sprintf("The run of %s keeps failing, and later days wait for it: %s. An approver can let them go ahead with `reconctl runs skip %[1]s`.", day, problem),
	}, fsm.System)
	if err := tx.SendBatch(ctx, statements).Close(); err != nil || o.Outside == nil {
		return err
	}
	return events.AnnounceOpenings(ctx, tx)
}

func (o observer) Resumed(ctx context.Context, tx pgx.Tx, day reconcile.Day, how string) error {
	statements := &pgx.Batch{}
	tickets.Settle(statements, stallCause(day), how, fsm.System, o.Now())
	return tx.SendBatch(ctx, statements).Close()
}

// Verify keeps one ticket open for as long as a promise is broken, and alerts each night.
func (o observer) Verify(ctx context.Context) error {
	now := o.Now()
	report, err := verify.Run(ctx, o.Pool, now)
	if err != nil {
		return err
	}
	statements := &pgx.Batch{}
	if report.OK {
		tickets.Settle(statements, verifyCause, "Every promise holds again.", fsm.System, now)
		return o.Pool.SendBatch(ctx, statements).Close()
	}
	tickets.Raise(statements, tickets.Ticket{Cause: verifyCause, Kind: kinds.VerifyFailed, Evidence: report.Summary(), OpenedAt: now}, fsm.System)
	return pgx.BeginFunc(ctx, o.Pool, func(tx pgx.Tx) error {
		if err := tx.SendBatch(ctx, statements).Close(); err != nil {
			return err
		}
		return o.Alert(ctx, tx, alerts.Message{
			ID: fmt.Sprintf("verify/%s", reconcile.DayOf(now.In(o.Rules.Zone))), Severity: alerts.High,
			Title: o.say(text.NightVerifyFailed), Text: o.reword(report.Summary()) + "\nreconctl verify",
		})
	})
}
