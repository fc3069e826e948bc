package payments

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/pg/era"
	"github.com/reconctl/reconctl/internal/shop/events"
)

type (
	// Event is something that the shop should know. It has an ID, a Type such as "order.paid", a Timestamp, and Data with
	// OrderID, UserID, Amount, Currency, Account, TransactionID, RefundID and Reason.
	Event = events.Event
	// EventPage has some Events, the NextCursor to read on from, and HasMore.
	EventPage = events.Page
)

// ErrCursorBeforeRestore refuses a cursor that was given before the database was restored. Read again from the start.
var ErrCursorBeforeRestore = era.ErrOldCursor

// ErrCursorPruned refuses a cursor after which a server has pruned events. An empty cursor reads those that are left.
var ErrCursorPruned = events.ErrCursorPruned

// ReadEvents gives up to limit events after a cursor, oldest first, or from the start if the cursor is empty.
// It never skips an event that commits late.
func ReadEvents(ctx context.Context, pool *pgxpool.Pool, cursor string, limit int) (EventPage, error) {
	return events.Read(ctx, pool, cursor, max(limit, 1))
}
