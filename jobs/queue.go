package jobs

import (
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/reconctl/reconctl/fsm"
)

// maxBacklog is where a sweep stops adding to a queue. Work that waits on its own row is cheaper, and cannot
// outlive its lease and be queued twice.
const maxBacklog = 1000

// Queue adds jobs inside its caller's transaction.
type Queue struct {
	pool   *pgxpool.Pool
	client *river.Client[pgx.Tx]
}

// NewQueue makes a queue on a migrated database.
func NewQueue(pool *pgxpool.Pool) (*Queue, error) {
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{MaxAttempts: maxAttempts, Logger: slog.New(slog.DiscardHandler)})
	return &Queue{pool: pool, client: client}, err
}

// Enqueue is for fsm.Options.
func (q *Queue) Enqueue(ctx context.Context, tx pgx.Tx, tasks []fsm.Task) error {
	jobs := make([]river.JobArgs, len(tasks))
	for i, task := range tasks {
		switch task.Kind {
		case fsm.TaskQueryAttempt:
			jobs[i] = queryAttempt{OrderID: task.OrderID, Account: task.Account}
		case fsm.TaskCloseOrder:
			jobs[i] = closeOrder{OrderID: task.OrderID}
		case fsm.TaskSendRefund:
			jobs[i] = sendRefund{OrderID: task.OrderID, RefundID: task.RefundID}
		case fsm.TaskQueryRefund:
			jobs[i] = queryRefund{OrderID: task.OrderID, RefundID: task.RefundID}
		}
	}
	return q.Insert(ctx, tx, jobs...)
}

// Insert adds jobs of any kind, which become visible when tx commits.
func (q *Queue) Insert(ctx context.Context, tx pgx.Tx, jobs ...river.JobArgs) error {
	if len(jobs) == 0 {
		return nil
	}
	rows := make([]river.InsertManyParams, len(jobs))
	for i, args := range jobs {
		rows[i].Args = args
	}
	_, err := q.client.InsertManyTx(ctx, tx, rows)
	return err
}

// hasRoom reports whether a sweep may add to a queue.
func (q *Queue) hasRoom(ctx context.Context, queue string) (room bool, err error) {
	err = q.pool.QueryRow(ctx, `SELECT count(*) < $2 FROM (SELECT FROM river_job WHERE state = 'available' AND queue = $1 LIMIT $2) waiting`,
		queue, maxBacklog).Scan(&room)
	return room, err
}
