package tickets

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

// Filter narrows a list. Its zero value lists every ticket that is not closed.
type Filter struct {
	OrderID       string
	Account       string
	Kind          string
	Owner         string
	Severity      Severity
	State         State
	IncludeClosed bool // if State is empty

	// Since and Until bound when a ticket was opened; Until is excluded. FromDay and ToDay, dates such as 2026-03-14,
	// bound the day whose run first found it. If both pairs are given, a ticket that is within either is listed.
	Since, Until   time.Time
	FromDay, ToDay string

	After int64 // the id that the page before ended with
	Limit int   // none if zero
}

// Querier is a pool, a connection or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

const selectTickets = `
	SELECT id, cause, kind, severity, state, account, order_id, transaction_id, refund_id, sku, movement_id, amount, currency,
	       evidence, owner, proposal, proposer, resolution, opened_at, closed_at
	FROM tickets `

// Get reads one ticket. If there is none, the error is [pgx.ErrNoRows].
func Get(ctx context.Context, db Querier, id int64) (Ticket, error) {
	rows, _ := db.Query(ctx, selectTickets+`WHERE id = $1`, id)
	return pgx.CollectOneRow(rows, scan)
}

// List gives tickets, oldest first.
func List(ctx context.Context, db Querier, f Filter) ([]Ticket, error) {
	// It is planned for each call's values, which drops the conditions that are not in use.
	rows, _ := db.Query(ctx, selectTickets+`
		WHERE ($1 = '' OR order_id = $1) AND ($2 = '' OR account = $2) AND ($3 = '' OR kind = $3) AND ($4 = '' OR lower(owner) = lower($4))
		AND ($5 = '' OR severity = $5) AND (state = $6 OR $6 = '' AND ($7 OR state <> 'closed'))
		AND (num_nonnulls($8::timestamptz, $9::timestamptz, $10::text, $11::text) = 0
		     OR num_nonnulls($8, $9) > 0 AND tstzrange($8, $9) @> opened_at
		     OR num_nonnulls($10, $11) > 0 AND id IN (
		        SELECT ticket_id FROM ticket_findings WHERE first_day BETWEEN coalesce($10::date, '-infinity') AND coalesce($11::date, 'infinity')))
		AND id > $12 ORDER BY id LIMIT nullif($13, 0)`, pgx.QueryExecModeCacheDescribe,
		f.OrderID, f.Account, f.Kind, f.Owner, f.Severity, f.State, f.IncludeClosed,
		zeronull.Timestamptz(f.Since), zeronull.Timestamptz(f.Until), zeronull.Text(f.FromDay), zeronull.Text(f.ToDay), f.After, f.Limit)
	return pgx.CollectRows(rows, scan)
}

func scan(row pgx.CollectableRow) (t Ticket, err error) {
	err = row.Scan(&t.ID, &t.Cause, &t.Kind, &t.Severity, &t.State, &t.Account, &t.OrderID, &t.TransactionID, &t.RefundID, &t.SKU, &t.MovementID,
		&t.Amount, &t.Currency, &t.Evidence, &t.Owner, &t.Proposal, &t.Proposer, &t.Resolution, &t.OpenedAt, (*zeronull.Timestamptz)(&t.ClosedAt))
	t.OpenedAt, t.ClosedAt = t.OpenedAt.UTC(), t.ClosedAt.UTC()
	return t, err
}
