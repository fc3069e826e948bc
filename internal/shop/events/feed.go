// Package events tells the shop what has happened, by a feed that it can page through and by webhooks.
package events

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/pg/era"
	"github.com/reconctl/reconctl/internal/pg/watermark"
)

// Event has the shape of a Standard Webhooks payload.
type Event struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      Data      `json:"data"`

	position int64
}

// Data is what an event is about. The amount is the order's, the refund's or the returned payment's.
type Data struct {
	OrderID       string            `json:"order_id"`
	UserID        string            `json:"user_id,omitempty"`
	Amount        int64             `json:"amount"`
	Currency      string            `json:"currency"`
	Account       string            `json:"channel,omitempty"`
	TransactionID string            `json:"transaction_id,omitempty"`
	RefundID      string            `json:"refund_id,omitempty"`
	Reason        string            `json:"reason,omitempty"`
	Metadata      map[string]string `json:"metadata,omitempty"` // the order's
	*About
}

// Page is a run of events. Its cursor is always given, so a reader that has caught up polls with the same one.
type Page struct {
	Events     []Event `json:"events"`
	NextCursor string  `json:"next_cursor"`
	HasMore    bool    `json:"has_more"`
}

const columns = `position, type, at, order_id, user_id, amount, currency, account, transaction_id, refund_id, reason, about, metadata`

// scan derives the id from the cause, so that an event keeps its id even if a restored database makes it again.
func scan(row pgx.CollectableRow) (e Event, err error) {
	d := &e.Data
	err = row.Scan(&e.position, &e.Type, &e.Timestamp, &d.OrderID, &d.UserID, &d.Amount, &d.Currency, &d.Account, &d.TransactionID, &d.RefundID, &d.Reason, &d.About, &d.Metadata)
	cause := []string{e.Type, d.OrderID, d.TransactionID, d.RefundID}
	if d.About != nil { // such a thing can happen more than once
		cause = append(cause, d.Account, d.TicketID, d.Date, fmt.Sprint(d.Version, " ", e.Timestamp.UnixMicro()))
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", cause))
	e.ID, e.Timestamp = fmt.Sprintf("evt_%x", digest[:16]), e.Timestamp.UTC()
	return e, err
}

// Read gives up to limit events after a cursor, or from the oldest that is kept if it is empty. It stops
// short of any position that an open transaction may still fill, so no event is skipped.
func Read(ctx context.Context, pool *pgxpool.Pool, cursor string, limit int) (Page, error) {
	place, err := era.Resume(ctx, pool, cursor)
	if err != nil {
		return Page{}, err
	}
	committed, err := watermark.Committed(ctx, pool, "events", "position")
	if err != nil {
		return Page{}, err
	}
	var events []Event
	// One snapshot, so that pruning cannot come between the check and the read.
	err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) (err error) {
		var pruned int64
		if err := tx.QueryRow(ctx, `SELECT through FROM events_pruned`).Scan(&pruned); err != nil {
			return err
		}
		if cursor == "" {
			place.After = pruned
		} else if place.After < pruned {
			return ErrCursorPruned.At("cursor")
		}
		rows, _ := tx.Query(ctx, `SELECT `+columns+` FROM events WHERE position > $1 AND position <= $2 ORDER BY position LIMIT $3`, place.After, committed, limit+1)
		events, err = pgx.CollectRows(rows, scan)
		return err
	})
	if err != nil {
		return Page{}, err
	}
	page := Page{Events: events[:min(limit, len(events))], HasMore: len(events) > limit}
	if n := len(page.Events); n > 0 {
		place.After = page.Events[n-1].position
	}
	page.NextCursor = place.String()
	return page, nil
}
