package fsm

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/pg/batch"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// lease is how long work may be in hand before it is due again. It outlasts two channel calls, and lets a
// killed server's work resume within a minute.
const lease = 30 * time.Second

// sweepSize keeps a sweep's transaction short.
const sweepSize = 500

// TaskKind is a kind of work that needs a channel.
type TaskKind string

// The kinds of task.
const (
	TaskQueryAttempt TaskKind = "query_attempt" // its notice is late
	TaskCloseOrder   TaskKind = "close_order"   // close its open attempts, then apply Expire
	TaskSendRefund   TaskKind = "send_refund"
	TaskQueryRefund  TaskKind = "query_refund"
)

// Task is work that needs a channel. It may be handed out more than once.
type Task struct {
	Kind     TaskKind
	OrderID  string
	Account  string // for TaskQueryAttempt
	RefundID string // for TaskSendRefund and TaskQueryRefund
}

// SweepAttempts hands the attempts that have come due to Options.Enqueue, and reports whether there may be
// more. A constraint gives every open attempt a due time, so one whose job was lost comes due again.
func (m *Machine) SweepAttempts(ctx context.Context) (more bool, err error) {
	return m.sweep(ctx, `
		WITH claimed AS (
			UPDATE attempts SET due_at = $2
			FROM (SELECT order_id, account FROM attempts WHERE due_at <= $1 ORDER BY due_at LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED) due
			WHERE (attempts.order_id, attempts.account) = (due.order_id, due.account)
			RETURNING due.*, (SELECT status = 'INIT' AND expires_at > $1 FROM orders WHERE id = due.order_id) AS payable)
		SELECT DISTINCT CASE WHEN payable THEN 'query_attempt' ELSE 'close_order' END, order_id, CASE WHEN payable THEN account ELSE '' END, ''
		FROM claimed ORDER BY 2, 3`)
}

// SweepRefunds does for pending refunds what SweepAttempts does for attempts.
func (m *Machine) SweepRefunds(ctx context.Context) (more bool, err error) {
	return m.sweep(ctx, `
		WITH claimed AS (
			UPDATE refunds SET due_at = $2 WHERE id = ANY(ARRAY(
				SELECT id FROM refunds WHERE due_at <= $1 ORDER BY due_at LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED))
			RETURNING id, order_id, sent_at)
		SELECT CASE WHEN sent_at IS NULL THEN 'send_refund' ELSE 'query_refund' END, order_id, '', id FROM claimed ORDER BY id`)
}

// sweep runs a claim, which takes the time, the end of the lease and a limit, and queues its tasks in the same commit.
func (m *Machine) sweep(ctx context.Context, claim string) (more bool, err error) {
	if m.options.Enqueue == nil {
		return false, errors.New("a sweep needs Options.Enqueue")
	}
	var tasks []Task
	now, statements := m.now(), batch.Statements()
	statements.Queue(claim, now, now.Add(lease), sweepSize).Query(func(rows pgx.Rows) error {
		tasks, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Task])
		return err
	})
	err = m.transact(ctx, func(tx pgx.Tx) error {
		if err := tx.SendBatch(ctx, statements).Close(); err != nil || len(tasks) == 0 {
			return err
		}
		return m.options.Enqueue(ctx, tx, tasks)
	})
	// Two attempts of one order make one task, so a full claim may give fewer.
	return err == nil && len(tasks) >= sweepSize/2, err
}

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
			ORDER BY expires_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED`, m.now(), sweepSize, closingFailed("")), func(row pgx.Rows) error {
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
	return len(events) == sweepSize, err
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
				Cause: closingFailed(id), Kind: "JOB_FAILING", Severity: tickets.High, OrderID: id, OpenedAt: m.now(),
				Evidence: "The order has expired, and cannot be cancelled: " + failure.Error(),
			}, System)
		}
	}
	return cmp.Or(m.pool.SendBatch(ctx, statements).Close(), cmp.Or(failures...))
}
