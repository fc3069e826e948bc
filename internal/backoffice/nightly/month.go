package nightly

import (
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/wallet"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/tickets"
	"github.com/reconctl/reconctl/reports"
)

// What the reports of some days take from the tickets and the wallets.

func (f Files) ticketsOf(ctx context.Context, from, to reconcile.Day) ([]tickets.Ticket, map[int64][]tickets.Step, error) {
	filed, err := tickets.List(ctx, f.Pool, tickets.Filter{
		IncludeClosed: true, FromDay: from.String(), ToDay: to.String(), Since: from.Start(f.Zone), Until: (to + 1).Start(f.Zone),
	})
	if err != nil {
		return nil, nil, err
	}
	histories, err := tickets.Steps(ctx, f.Pool, filed)
	return filed, histories, err
}

func (f Files) rowOf(t tickets.Ticket, history []tickets.Step) reports.Ticket {
	decided, approved := tickets.Outcome(history)
	row := reports.Ticket{
		ID: strconv.FormatInt(t.ID, 10), Kind: t.Kind, Severity: t.Severity, Account: t.Account,
		OrderID: t.OrderID, Amount: t.Amount, Currency: t.Currency, State: string(t.State), Owner: t.Owner, Resolution: t.Resolution,
		Reason: decided.Note, ProposedBy: decided.Author, ApprovedBy: approved.Author,
	}
	until := f.Now()
	if !t.ClosedAt.IsZero() {
		until, row.ClosedAt = t.ClosedAt, t.ClosedAt.In(f.Zone)
	}
	row.AgeDays = int(until.Sub(t.OpenedAt).Hours() / 24)
	return row
}

// TicketHistory writes, as CSV, every step of the tickets of some days.
func (f Files) TicketHistory(ctx context.Context, w io.Writer, from, to reconcile.Day) error {
	filed, histories, err := f.ticketsOf(ctx, from, to)
	if err != nil {
		return err
	}
	rows := [][]string{{"ticket", "kind", "account", "order_id", "amount", "currency", "at", "by", "action", "note"}}
	for _, t := range filed {
		for _, step := range histories[t.ID] {
			rows = append(rows, []string{
				strconv.FormatInt(t.ID, 10), string(t.Kind), reports.Inert(t.Account), reports.Inert(t.OrderID), money.Format(t.Amount, t.Currency), t.Currency,
				step.At.In(f.Zone).Format(time.RFC3339), reports.Inert(step.Author), step.Action, reports.Inert(step.Note),
			})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// StoredValue gives what the service's own wallets held before and after some days. It is zero if the service keeps none.
func (f Files) StoredValue(ctx context.Context, from, to reconcile.Day) (stored reports.StoredValue, _ error) {
	for day, balances := range map[reconcile.Day]*[]reports.Balance{from: &stored.Opening, to + 1: &stored.Closing} {
		owed, err := wallet.Owed(ctx, f.Pool, day.Start(f.Zone))
		if err != nil {
			return stored, err
		}
		for _, balance := range owed {
			*balances = append(*balances, reports.Balance(balance))
		}
	}
	return stored, nil
}
