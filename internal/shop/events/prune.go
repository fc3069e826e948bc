package events

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/pg/watermark"
)

// ErrCursorPruned refuses a cursor after which some events have been pruned.
var ErrCursorPruned = refusal.New(refusal.Conflict, "cursor_pruned",
	"events after this cursor have been pruned; look up the orders that you are waiting for, then read again with no cursor")

var errResent = errors.New("an event was made due again while it was being pruned")

// Expiry says which events may be pruned. A zero time spares all of its kind.
type Expiry struct {
	DeliveredBefore   time.Time
	UndeliveredBefore time.Time // by the event's own time
}

const isExpired = `coalesce(CASE WHEN delivered_at IS NULL THEN at < $2 ELSE delivered_at < $1 END, false)`

// Prune deletes up to limit of the oldest events, and counts them. It stops at the first that has not expired,
// so that the feed has a start but no holes, and a cursor is either whole or refused.
func Prune(ctx context.Context, pool *pgxpool.Pool, expiry Expiry, limit int) (count int64, _ error) {
	committed, err := watermark.Committed(ctx, pool, "events", "position")
	if err != nil {
		return 0, err
	}
	delivered, undelivered := zeronull.Timestamptz(expiry.DeliveredBefore), zeronull.Timestamptz(expiry.UndeliveredBefore)
	err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		var start, end int64
		if err := tx.QueryRow(ctx, `SELECT through FROM events_pruned FOR UPDATE`).Scan(&start); err != nil {
			return err
		}
		err := tx.QueryRow(ctx, `
			WITH oldest AS (SELECT position, `+isExpired+` AS expired FROM events WHERE position > $3 AND position <= $4 ORDER BY position LIMIT $5)
			SELECT count(*), coalesce(max(position), 0) FROM oldest
			WHERE position < coalesce((SELECT min(position) FROM oldest WHERE NOT expired), $4 + 1)`,
			delivered, undelivered, start, committed, limit).Scan(&count, &end)
		if err != nil || count == 0 {
			return err
		}
		// It never waits for a row, so it cannot deadlock with a resend.
		deleted, err := tx.Exec(ctx, `
			WITH moved AS (UPDATE events_pruned SET through = $4)
			DELETE FROM events WHERE position = ANY(ARRAY(
				SELECT position FROM events WHERE position > $3 AND position <= $4 AND `+isExpired+` FOR UPDATE SKIP LOCKED))`,
			delivered, undelivered, start, end)
		if err == nil && deleted.RowsAffected() != count {
			return errResent
		}
		return err
	})
	if errors.Is(err, errResent) {
		return 0, nil
	}
	return count, err
}
