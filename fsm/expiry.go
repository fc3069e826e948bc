package fsm

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// expiriesPerBatch keeps a transaction short.
const expiriesPerBatch = 500

// ExpireOrders cancels, in one transaction, expired orders that have no channel to ask, and reports whether
// there may be more. An index finds them, so an order costs no job. An order that cannot be cancelled gets
// a ticket, and is passed over while that is open.
func (m *Machine) ExpireOrders(ctx context.Context) (more bool, err error) {
	var events []Event
	err = m.transact(ctx, func(tx pgx.Tx) error {
		statements := batch.Statements()
		batch.Each(statements.Queue(`
			SELECT id FROM orders WHERE status = 'INIT' AND expires_at <= $1
			AND NOT EXISTS (SELECT FROM attempts WHERE order_id = id AND attempts.status = 'OPEN' OFFSET 0)
			AND NOT EXISTS (SELECT FROM tickets WHERE cause = $3::text || orders.id COLLATE "default" AND state <> 'closed' OFFSET 0)
			ORDER BY expires_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED`, m.now(), expiriesPerBatch, closingFailed("")), func(row pgx.Rows) error {
			var event Expire
			err := row.Scan(&event.OrderID)
			events = append(events, event)
			return err
		})
		if err := tx.SendBatch(ctx, statements).Close(); err != nil || len(events) == 0 {
			return err
		}
		_, err := m.apply(ctx, tx, events)
		return err
	})
	if err != nil && len(events) > 0 {
		return false, m.expireEach(ctx, events)
	}
	return len(events) == expiriesPerBatch, err
}

// closingFailed is the cause of the ticket on an order that cannot be closed.
func closingFailed(orderID string) string { return tickets.JobCause(string(TaskCloseOrder), orderID) }

// expireEach goes through the queue, which halves a failing batch until the bad order stands alone.
func (m *Machine) expireEach(ctx context.Context, events []Event) error {
	failures := make([]error, len(events))
	var all sync.WaitGroup
	for i, event := range events {
		all.Go(func() { _, failures[i] = m.Apply(ctx, event) })
	}
	all.Wait()
	statements := &pgx.Batch{}
	for i, failure := range failures {
		if id := events[i].subject().orderID; batch.BrokeConstraint(failure) {
			tickets.Raise(statements, tickets.Ticket{
				Cause: closingFailed(id), Kind: kinds.JobFailing, OrderID: id, OpenedAt: m.now(),
				Evidence: "The order has expired, and cannot be cancelled: " + failure.Error(),
			}, System)
		}
	}
	return cmp.Or(m.pool.SendBatch(ctx, statements).Close(), cmp.Or(failures...))
}

// PassOverAttempts counts a silence against an account's due attempts without asking its channel, which has not answered
// since the given time, and cancels the orders that have waited for it long enough. It works on one batch, and reports
// whether there may be more.
func (m *Machine) PassOverAttempts(ctx context.Context, account string, silentSince time.Time) (more bool, err error) {
	var events []Event
	err = m.transact(ctx, func(tx pgx.Tx) error {
		statements := batch.Statements()
		batch.Each(statements.Queue(`
			SELECT id, number FROM (SELECT order_id, number FROM attempts WHERE account = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3) due,
			     LATERAL (SELECT id FROM orders WHERE id = order_id FOR NO KEY UPDATE SKIP LOCKED) locked`, account, m.now(), expiriesPerBatch), func(row pgx.Rows) error {
			event := passOver{ReportAttempt{Account: account, Answer: AttemptUnanswered}, silentSince}
			err := row.Scan(&event.OrderID, &event.Number)
			events = append(events, event)
			return err
		})
		if err := tx.SendBatch(ctx, statements).Close(); err != nil || len(events) == 0 {
			return err
		}
		_, err := m.apply(ctx, tx, events)
		return err
	})
	// Orders that others had locked make a full batch smaller.
	return err == nil && len(events) > expiriesPerBatch/2, err
}

// passOver is a try at an attempt that was not made, because it would have failed.
type passOver struct {
	ReportAttempt
	silentSince time.Time
}

func (e passOver) decide(o *Order, c *changes) (Outcome, error) {
	attempt := o.attempt(e.Account, e.Number)
	if attempt == nil || attempt.dueAt.After(c.now) { // another server has been quicker
		return Ignored, nil
	}
	// A long backlog may have kept the order from the tries that it would have had by now.
	missed := int(min(c.now.Sub(e.silentSince), c.now.Sub(o.ExpiresAt)) / closeRetry)
	attempt.silences = max(attempt.silences, min(missed, maxSilences-1))
	if outcome, err := e.ReportAttempt.decide(o, c); err != nil {
		return outcome, err
	}
	return Expire{OrderID: o.ID}.decide(o, c)
}
