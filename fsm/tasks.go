package fsm

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/pg/batch"
)

// lease is how long work may be in hand before it is due again. It outlasts two channel calls, and lets a
// killed server's work resume within a minute.
const lease = 30 * time.Second

// TaskKind is a kind of work that needs a channel.
type TaskKind string

// The kinds of task.
const (
	TaskQueryAttempt TaskKind = "query_attempt" // its notice is late
	TaskCloseOrder   TaskKind = "close_order"   // close the attempt, then apply Expire
	TaskSendRefund   TaskKind = "send_refund"
	TaskQueryRefund  TaskKind = "query_refund"
)

// Task is work that needs one account's channel. It may be handed out more than once.
type Task struct {
	Kind     TaskKind
	OrderID  string
	Account  string
	RefundID string // for TaskSendRefund and TaskQueryRefund
	Number   string // for the others: the attempt's
}

// accountsWithWork steps through a table's index from one account to the next, so that a backlog costs nothing to pass.
const accountsWithWork = `
	WITH RECURSIVE followed (name) AS (
		SELECT min(account) FROM %[1]s WHERE due_at IS NOT NULL
		UNION ALL
		SELECT (SELECT min(account) FROM %[1]s WHERE due_at IS NOT NULL AND account > name) FROM followed WHERE name IS NOT NULL)
	SELECT array_agg(name ORDER BY name) FROM followed WHERE (SELECT min(due_at) FROM %[1]s WHERE account = name AND due_at IS NOT NULL) <= $1`

// AccountsWithAttemptsDue names the accounts for which ClaimAttempts would find something.
func (m *Machine) AccountsWithAttemptsDue(ctx context.Context) ([]string, error) {
	return m.accountsDue(ctx, "attempts")
}

// AccountsWithRefundsDue names the accounts for which ClaimRefunds would find something.
func (m *Machine) AccountsWithRefundsDue(ctx context.Context) ([]string, error) {
	return m.accountsDue(ctx, "refunds")
}

func (m *Machine) accountsDue(ctx context.Context, table string) (accounts []string, err error) {
	statements := batch.Statements()
	statements.Queue(fmt.Sprintf(accountsWithWork, table), m.now()).QueryRow(func(row pgx.Row) error { return row.Scan(&accounts) })
	err = m.pool.SendBatch(ctx, statements).Close()
	return accounts, err
}

// ClaimAttempts takes up to limit of an account's attempts that have come due. Queue their tasks in the same transaction.
// A constraint gives every open attempt a due time, and a claim only moves that on, so one whose job is lost comes due again.
func (m *Machine) ClaimAttempts(ctx context.Context, tx pgx.Tx, account string, limit int) ([]Task, error) {
	return m.claim(ctx, tx, account, limit, `
		WITH claimed AS (
			UPDATE attempts SET due_at = $3 WHERE ctid = ANY(ARRAY(
				SELECT ctid FROM attempts WHERE account = $1 AND due_at <= $2 ORDER BY due_at LIMIT $4 FOR NO KEY UPDATE SKIP LOCKED))
			RETURNING order_id, account, number, NOT replaced AND (SELECT status = 'INIT' AND expires_at > $2 FROM orders WHERE id = order_id) AS payable)
		SELECT CASE WHEN payable THEN 'query_attempt' ELSE 'close_order' END, order_id, account, '', number FROM claimed ORDER BY order_id, number`)
}

// ClaimRefunds does for pending refunds what ClaimAttempts does for attempts.
func (m *Machine) ClaimRefunds(ctx context.Context, tx pgx.Tx, account string, limit int) ([]Task, error) {
	return m.claim(ctx, tx, account, limit, `
		WITH claimed AS (
			UPDATE refunds SET due_at = $3 WHERE id = ANY(ARRAY(
				SELECT id FROM refunds WHERE account = $1 AND due_at <= $2 ORDER BY due_at LIMIT $4 FOR NO KEY UPDATE SKIP LOCKED))
			RETURNING id, order_id, account, sent_at)
		SELECT CASE WHEN sent_at IS NULL THEN 'send_refund' ELSE 'query_refund' END, order_id, account, id, '' FROM claimed ORDER BY id`)
}

func (m *Machine) claim(ctx context.Context, tx pgx.Tx, account string, limit int, query string) (tasks []Task, err error) {
	now, statements := m.now(), batch.Statements()
	statements.Queue(query, account, now, now.Add(lease), limit).Query(func(rows pgx.Rows) error {
		tasks, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Task])
		return err
	})
	err = tx.SendBatch(ctx, statements).Close()
	return tasks, err
}

// Backlog is work that has not ended, and the age of the oldest.
type Backlog struct {
	Count int64
	Age   time.Duration
}

// RefundBacklogs counts the pending refunds of each account that has any, but not those that wait for an approver.
func (m *Machine) RefundBacklogs(ctx context.Context) (map[string]Backlog, error) {
	backlogs := map[string]Backlog{}
	var account string
	var count int64
	var oldest time.Time
	rows, _ := m.pool.Query(ctx, `SELECT account, count(*), min(created_at) FROM refunds WHERE due_at IS NOT NULL AND approval <> 'waiting' GROUP BY account`)
	_, err := pgx.ForEachRow(rows, []any{&account, &count, &oldest}, func() error {
		backlogs[account] = Backlog{count, m.now().Sub(oldest)}
		return nil
	})
	return backlogs, err
}
