// Package periods closes months. It gives their vouchers, keeps them as they were closed, and packs the auditor's archive.
package periods

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/files"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reports/vouchers"
)

// Calendar keeps the months.
type Calendar struct {
	nightly.Files
	Chart *vouchers.Chart // nil if none is configured
	// Repeat has the settings with which the reconcile command repeats one of the service's runs.
	Repeat files.Job
}

// The actions in a month's history.
const (
	Closed         = "closed"
	ReopeningAsked = "reopening_asked"
	Reopened       = "reopened"
)

// Event is a line of a month's history.
type Event struct {
	Month       Month        `json:"month"`
	Action      string       `json:"action"`
	At          time.Time    `json:"at"`
	Author      string       `json:"author"`
	Reason      string       `json:"reason"`
	Outstanding *Outstanding `json:"outstanding,omitempty"` // when it was closed
}

// Status says where a month stands.
type Status struct {
	Month       Month       `json:"month"`
	Closed      bool        `json:"closed"`
	AskedBy     string      `json:"reopening_asked_by,omitempty"`
	Outstanding Outstanding `json:"outstanding"` // now or, if it is closed, when it was
	History     []Event     `json:"history"`
}

var (
	errNotOver     = refusal.New(refusal.Conflict, "month_not_over", "a month can be closed only once it is over")
	errClosed      = refusal.New(refusal.Conflict, "month_closed", "the month is already closed")
	errOpen        = refusal.New(refusal.Conflict, "month_open", "the month is not closed")
	errLaterClosed = refusal.New(refusal.Conflict, "later_month_closed", "a later month is closed; reopen that first")
	errOutstanding = refusal.New(refusal.Conflict, "month_outstanding", "something in the month is unchecked or open; settle it, or give a reason for closing anyway")
	errSamePerson  = refusal.New(refusal.Forbidden, "second_person_needed", "you asked for the reopening, so another approver must confirm it")
	errNoApprover  = refusal.New(refusal.Forbidden, "approver_needed", "only an approver may confirm a reopening")
)

const longestReason = 1000

func (c Calendar) today() reconcile.Day { return reconcile.DayOf(c.Now().In(c.Zone)) }

// read gives work one view of the database.
func (c Calendar) read(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, c.Pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = '1min'`); err != nil { // to unpack a large day
			return err
		}
		return work(tx)
	})
}

// History lists every month's events, oldest first.
func (c Calendar) History(ctx context.Context) (events []Event, err error) {
	err = c.read(ctx, func(tx pgx.Tx) error {
		events, err = history(ctx, tx)
		return err
	})
	return events, err
}

func history(ctx context.Context, tx pgx.Tx) ([]Event, error) {
	rows, _ := tx.Query(ctx, `SELECT month, action, at, author, reason, outstanding FROM period_history ORDER BY id`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Event])
}

func statusOf(month Month, all []Event) Status {
	s := Status{Month: month, History: []Event{}}
	for _, e := range all {
		if e.Month != month {
			continue
		}
		s.History, s.Closed, s.AskedBy = append(s.History, e), e.Action != Reopened, ""
		if e.Action == ReopeningAsked {
			s.AskedBy = e.Author
		} else if e.Outstanding != nil {
			s.Outstanding = *e.Outstanding
		}
	}
	return s
}

// Status gives a month's.
func (c Calendar) Status(ctx context.Context, month Month) (Status, error) {
	all, err := c.History(ctx)
	s := statusOf(month, all)
	if err == nil && !s.Closed {
		s.Outstanding, err = c.outstanding(ctx, month)
	}
	return s, err
}

// Close fixes a month's days and vouchers. It needs a reason if anything is outstanding. The caller has checked that the author is an approver.
func (c Calendar) Close(ctx context.Context, month Month, author, reason string) (Status, error) {
	reason = strings.TrimSpace(reason)
	if month.Last() >= c.today() {
		return Status{}, errNotOver
	} else if err := refusal.CheckText("reason", reason, longestReason); reason != "" && err != nil {
		return Status{}, err
	}
	outstanding, err := c.outstanding(ctx, month)
	if err != nil {
		return Status{}, err
	}
	err = c.Runs.Hold(ctx, func(tx pgx.Tx) error {
		all, err := history(ctx, tx)
		if err != nil {
			return err
		} else if statusOf(month, all).Closed {
			return errClosed
		}
		if outstanding.Any() && reason == "" {
			return errOutstanding.At("reason")
		}
		journal, corrections, err := c.openJournal(ctx, tx, month.First(), month.Last())
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `
			INSERT INTO period_history (month, action, at, author, reason, outstanding, vouchers, corrections) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			month, Closed, c.Now(), author, reason, outstanding, Vouchers{journal, c.Chart}, corrections); err != nil {
			return err
		}
		return runs.CloseDays(ctx, tx, month.First(), month.Last())
	})
	if err != nil {
		return Status{}, err
	}
	return c.Status(ctx, month)
}

// Reopen records one person's request, or an approver's confirmation of another's.
// Later months go first, since their vouchers may hold this one's corrections.
func (c Calendar) Reopen(ctx context.Context, month Month, author, reason string, isApprover bool) (Status, error) {
	if reason = strings.TrimSpace(reason); reason == "" {
		return Status{}, refusal.ErrInvalidField.With("must be given").At("reason")
	} else if err := refusal.CheckText("reason", reason, longestReason); err != nil {
		return Status{}, err
	}
	err := c.Runs.Hold(ctx, func(tx pgx.Tx) error {
		all, err := history(ctx, tx)
		action := Reopened
		switch s := statusOf(month, all); {
		case err != nil:
			return err
		case !s.Closed:
			return errOpen
		case slices.ContainsFunc(all, func(e Event) bool { return e.Month > month && statusOf(e.Month, all).Closed }):
			return errLaterClosed
		case s.AskedBy == "":
			action = ReopeningAsked
		case staff.Same(s.AskedBy, author):
			return errSamePerson
		case !isApprover:
			return errNoApprover
		}
		_, err = tx.Exec(ctx, `INSERT INTO period_history (month, action, at, author, reason) VALUES ($1, $2, $3, $4, $5)`, month, action, c.Now(), author, reason)
		if err != nil || action != Reopened {
			return err
		}
		return runs.ReopenDays(ctx, tx, month.First(), month.Last())
	})
	if err != nil {
		return Status{}, err
	}
	return c.Status(ctx, month)
}
