package events

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/base/backoff"
	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const (
	// lease lets a killed server's deliveries resume within a minute.
	lease = 45 * time.Second
	// Tries are 5 seconds apart at first, doubling to an hour, and never end.
	firstRetry, longestRetry = 5 * time.Second, time.Hour
	// longestPause bounds how long one answer of "too many requests" holds back all other events.
	longestPause = time.Minute
	// triesBeforeTicket is reached after about twenty minutes.
	triesBeforeTicket = 9
	// undelivered is one cause for all events, since what fails is the shop.
	undelivered = "events/undelivered"
)

// isRoutine tells the events that come in crowds from those about money, which go first. The index events_due has the same list.
const isRoutine = `(type IN ('order.cancelled', 'order.placed', 'order.refused'))`

// Courier delivers events to the shop, at least once each and in no promised order.
type Courier struct {
	pool        *pgxpool.Pool
	receiver    *receiver
	now         func() time.Time
	logger      *slog.Logger
	pausedUntil atomic.Int64 // Unix nanoseconds
}

// Delivery is one try at one event.
type Delivery struct {
	Position int64 `json:"position"`
	Try      int   `json:"try"`
}

// NewCourier makes a courier, and sends nothing.
func NewCourier(pool *pgxpool.Pool, target Target, now func() time.Time, logger *slog.Logger) (*Courier, error) {
	receiver, err := newReceiver(target)
	return &Courier{pool: pool, receiver: receiver, now: now, logger: logger}, err
}

func (c *Courier) isPaused() bool { return c.now().UnixNano() < c.pausedUntil.Load() }

// Claim takes up to limit due events, either routine ones or those about money. They come due again unless their
// delivery begins in time.
func (c *Courier) Claim(ctx context.Context, tx pgx.Tx, routine bool, limit int) (claimed []Delivery, err error) {
	if c.isPaused() {
		return nil, nil
	}
	now, statements := c.now(), batch.Statements()
	statements.Queue(`
		WITH claimed AS (
			UPDATE events SET due_at = $2 WHERE position = ANY(ARRAY(
				SELECT position FROM events WHERE `+isRoutine+` = $4 AND due_at <= $1 ORDER BY due_at LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED))
			RETURNING position, tries + 1)
		SELECT * FROM claimed ORDER BY position`, now, now.Add(lease), limit, routine).Query(func(rows pgx.Rows) error {
		claimed, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Delivery])
		return err
	})
	err = tx.SendBatch(ctx, statements).Close()
	return claimed, err
}

// Deliver posts an event, records how that went, and reports whether the shop failed to take it. The try is counted
// and its lease begins here, however long it waited. It does nothing if that try has been made.
func (c *Courier) Deliver(ctx context.Context, d Delivery) (failed bool, err error) {
	if c.isPaused() {
		_, err := c.pool.Exec(ctx, `UPDATE events SET due_at = $3 WHERE position = $1 AND tries = $2 - 1 AND due_at IS NOT NULL`, d.Position, d.Try, c.now())
		return false, err
	}
	rows, _ := c.pool.Query(ctx, `
		UPDATE events SET tries = $2, due_at = $3 WHERE position = $1 AND tries = $2 - 1 AND due_at IS NOT NULL RETURNING `+columns,
		d.Position, d.Try, c.now().Add(lease))
	event, err := pgx.CollectOneRow(rows, scan)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	failure := c.receiver.post(ctx, event, c.now())
	return failure != nil, c.record(ctx, d, event, failure)
}

func (c *Courier) record(ctx context.Context, d Delivery, event Event, failure error) error {
	now, statements := c.now(), &pgx.Batch{}
	if failure == nil {
		statements.Queue(`UPDATE events SET due_at = NULL, delivered_at = $2 WHERE position = $1`, d.Position, now)
		if d.Try > triesBeforeTicket {
			tickets.Settle(statements, undelivered, "The shop has taken event "+event.ID+".", fsm.System, now)
		}
		return c.pool.SendBatch(ctx, statements).Close()
	}
	c.logger.Warn("event not delivered", "event", event.ID, "try", d.Try, "error", failure)
	wait := backoff.Doubled(firstRetry, d.Try-1, longestRetry)
	if answer, ok := errors.AsType[*answerError](failure); ok {
		wait = min(max(wait, answer.retryAfter), longestRetry)
		if answer.status == http.StatusTooManyRequests {
			c.pausedUntil.Store(now.Add(min(max(answer.retryAfter, time.Second), longestPause)).UnixNano())
		}
	}
	statements.Queue(`UPDATE events SET due_at = $2 WHERE position = $1 AND due_at IS NOT NULL`, d.Position, now.Add(wait))
	if d.Try >= triesBeforeTicket {
		tickets.Raise(statements, tickets.Ticket{
			Cause: undelivered, Kind: kinds.EventsUndelivered, OpenedAt: now,
			Evidence: fmt.Sprintf("The shop has not taken event %s (%s, order %s) in %d tries: %v. Tries go on.", event.ID, event.Type, event.Data.OrderID, d.Try, failure),
		}, fsm.System)
	}
	return c.pool.SendBatch(ctx, statements).Close()
}
