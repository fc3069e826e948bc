package events

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

// resendsPerCommit keeps each transaction short, since the feed waits for whoever writes its table.
const resendsPerCommit = 5000

// Selection names events to send again, delivered or not. Its zero value names those that the shop has not taken.
type Selection struct {
	OrderID string    `json:"order_id,omitempty"`
	Since   time.Time `json:"since,omitzero"`
}

// Resend makes events due now, and counts them. They keep their ids.
func (c *Courier) Resend(ctx context.Context, chosen Selection) (total int64, err error) {
	if err := refusal.CheckText("order_id", chosen.OrderID, 64); err != nil {
		return 0, err
	}
	for last, count := int64(0), int64(resendsPerCommit); count == resendsPerCommit; total += count {
		// An undelivered event keeps its count of tries, by which its delivery closes the ticket.
		err = c.pool.QueryRow(ctx, `
			WITH due AS (
				UPDATE events SET due_at = $1, delivered_at = NULL, tries = CASE WHEN due_at IS NULL THEN 0 ELSE tries END
				WHERE position = ANY(ARRAY(
					SELECT position FROM events
					WHERE position > $2 AND $3 IN ('', order_id) AND at >= coalesce($4::timestamptz, '-infinity')
					  AND (due_at IS NOT NULL OR $3 <> '' OR $4 IS NOT NULL)
					ORDER BY position LIMIT $5))
				RETURNING position)
			SELECT count(*), coalesce(max(position), 0) FROM due`,
			c.now(), last, chosen.OrderID, zeronull.Timestamptz(chosen.Since), resendsPerCommit).Scan(&count, &last)
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

// OldestUndelivered gives how long the oldest event that the shop has not taken has waited, or zero.
func (c *Courier) OldestUndelivered(ctx context.Context) (time.Duration, error) {
	now := c.now()
	var oldest time.Time
	err := c.pool.QueryRow(ctx, `SELECT coalesce(min(at), $1) FROM events WHERE due_at IS NOT NULL`, now).Scan(&oldest)
	return max(now.Sub(oldest), 0).Truncate(time.Millisecond), err
}
