package tickets

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

// Sort is the order of a list.
type Sort string

// The orders.
const (
	ByAge    Sort = "age" // oldest first
	Newest   Sort = "newest"
	ByAmount Sort = "amount" // largest first, in minor units of any currency
)

// Filter narrows a list. Its zero value lists every ticket that is not closed, oldest first.
type Filter struct {
	IDs           []int64 // any if nil
	OrderID       string
	Account       string
	Kind          string
	Owner         string
	Severity      Severity
	State         State
	IncludeClosed bool   // if State is empty
	Search        string // a ticket's number, or the start of its order, transaction, refund, SKU or movement

	// Since and Until bound when a ticket was opened; Until is excluded. FromDay and ToDay, dates such as 2026-03-14,
	// bound the day whose run first found it. If both pairs are given, a ticket that is within either is listed.
	Since, Until   time.Time
	FromDay, ToDay string

	Sort               Sort
	After, AfterAmount int64 // the id and amount that the page before ended with
	Limit              int   // none if zero
}

// Querier is a pool, a connection or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

const selectTickets = `
	SELECT id, cause, kind, severity, state, account, order_id, transaction_id, refund_id, sku, movement_id, amount, currency,
	       evidence, owner, proposal, proposer, resolution, CASE WHEN 'pair' IN (proposal, resolution) THEN paired_with END, opened_at, closed_at
	FROM tickets `

// filtered is planned for each call's values, which drops the conditions that are not in use.
const filtered = `
	WHERE ($1 = '' OR order_id = $1) AND ($2 = '' OR account = $2) AND ($3 = '' OR kind = $3) AND ($4 = '' OR owner <> '' AND lower(owner) = lower($4))
	AND ($5 = '' OR severity = $5) AND ($6 = '' OR state = $6) AND ($7 OR state <> 'closed')
	AND (num_nonnulls($8::timestamptz, $9::timestamptz, $10::text, $11::text) = 0
	     OR num_nonnulls($8, $9) > 0 AND tstzrange($8, $9) @> opened_at
	     OR num_nonnulls($10, $11) > 0 AND id IN (
	        SELECT ticket_id FROM ticket_findings WHERE first_day BETWEEN coalesce($10::date, '-infinity') AND coalesce($11::date, 'infinity')))
	AND ($12::bigint[] IS NULL OR id = ANY($12))
	AND ($13 = '' OR id = $14 OR order_id ^@ $13
	     OR transaction_id <> '' AND transaction_id COLLATE "C" ^@ $13 OR refund_id <> '' AND refund_id COLLATE "C" ^@ $13
	     OR sku <> '' AND sku COLLATE "C" ^@ $13 OR movement_id <> '' AND movement_id COLLATE "C" ^@ $13) `

func (f Filter) query(ctx context.Context, db Querier, sql string, more ...any) pgx.Rows {
	number, _ := strconv.ParseInt(f.Search, 10, 64) // what is no number finds no ticket by its own
	rows, _ := db.Query(ctx, sql, append([]any{
		pgx.QueryExecModeCacheDescribe, f.OrderID, f.Account, f.Kind, f.Owner, f.Severity, f.State, f.State == Closed || f.State == "" && f.IncludeClosed,
		zeronull.Timestamptz(f.Since), zeronull.Timestamptz(f.Until), zeronull.Text(f.FromDay), zeronull.Text(f.ToDay), f.IDs, f.Search, number,
	}, more...)...)
	return rows
}

// Get reads one ticket. If there is none, the error is [pgx.ErrNoRows].
func Get(ctx context.Context, db Querier, id int64) (Ticket, error) {
	rows, _ := db.Query(ctx, selectTickets+`WHERE id = $1`, id)
	return pgx.CollectOneRow(rows, scan)
}

// List gives a page of tickets.
func List(ctx context.Context, db Querier, f Filter) ([]Ticket, error) {
	page, after := `AND id > $16 ORDER BY id`, []any{f.Limit, f.After}
	switch f.Sort {
	case Newest:
		page = `AND ($16::bigint = 0 OR id < $16) ORDER BY id DESC`
	case ByAmount:
		page, after = `AND ($16::bigint = 0 OR (amount, id) < ($17, $16)) ORDER BY amount DESC, id DESC`, append(after, f.AfterAmount)
	}
	return pgx.CollectRows(f.query(ctx, db, selectTickets+filtered+page+` LIMIT nullif($15::bigint, 0)`, after...), scan)
}

// Count counts the tickets on all of a list's pages.
func Count(ctx context.Context, db Querier, f Filter) (int64, error) {
	return pgx.CollectOneRow(f.query(ctx, db, `SELECT count(*) FROM tickets `+filtered), pgx.RowTo[int64])
}

// LockAll locks the tickets on all of a list's pages, once any filing has ended, and gives them by id.
func LockAll(ctx context.Context, tx pgx.Tx, f Filter) ([]Ticket, error) {
	statements := &pgx.Batch{}
	HoldOffFiling(statements)
	if err := tx.SendBatch(ctx, statements).Close(); err != nil {
		return nil, err
	}
	return pgx.CollectRows(f.query(ctx, tx, selectTickets+filtered+`ORDER BY id FOR NO KEY UPDATE`), scan)
}

func scan(row pgx.CollectableRow) (t Ticket, err error) {
	err = row.Scan(&t.ID, &t.Cause, &t.Kind, &t.Severity, &t.State, &t.Account, &t.OrderID, &t.TransactionID, &t.RefundID, &t.SKU, &t.MovementID,
		&t.Amount, &t.Currency, &t.Evidence, &t.Owner, &t.Proposal, &t.Proposer, &t.Resolution, &t.PairedWith, &t.OpenedAt, (*zeronull.Timestamptz)(&t.ClosedAt))
	t.OpenedAt, t.ClosedAt = t.OpenedAt.UTC(), t.ClosedAt.UTC()
	return t, err
}
