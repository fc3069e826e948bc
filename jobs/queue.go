package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/reconctl/reconctl/fsm"
)

const (
	// maxBacklog is where a sweep stops adding to a queue. Work that waits on its own row is cheaper.
	maxBacklog = 1000
	// lateStart is the longest wait after which a job still ends within the lease that was taken when it was queued.
	lateStart = 5 * time.Second
)

// Queue adds jobs inside its caller's transaction.
type Queue struct {
	pool   *pgxpool.Pool
	client *river.Client[pgx.Tx]
	served map[string]bool // the accounts that have queues of their own, which NewRunner gives them
}

// NewQueue makes a queue on a migrated database.
func NewQueue(pool *pgxpool.Pool) (*Queue, error) {
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{MaxAttempts: maxAttempts, Logger: slog.New(slog.DiscardHandler)})
	return &Queue{pool: pool, client: client, served: map[string]bool{}}, err
}

// queueOf names an account's own part of a queue, so that a slow channel takes no other's workers. Accounts that
// this server does not know share the plain queue, which every server works.
func (q *Queue) queueOf(queue, account string) string {
	if !q.served[account] {
		return queue
	}
	return fmt.Sprintf("%s_%08x", queue, crc32.ChecksumIEEE([]byte(account))) // River allows fewer names than an account may have
}

// Enqueue is for fsm.Options.
func (q *Queue) Enqueue(ctx context.Context, tx pgx.Tx, tasks []fsm.Task) error {
	jobs := make([]river.JobArgs, len(tasks))
	for i, task := range tasks {
		jobs[i] = q.jobOf(task)
	}
	return q.Insert(ctx, tx, jobs...)
}

func (q *Queue) jobOf(task fsm.Task) river.JobArgs {
	switch task.Kind {
	case fsm.TaskQueryAttempt:
		return queryAttempt{task.OrderID, task.Account, task.Number, q.queueOf(queueOrders, task.Account)}
	case fsm.TaskCloseOrder:
		return closeOrder{task.OrderID, task.Account, task.Number, q.queueOf(queueOrders, task.Account)}
	case fsm.TaskSendRefund:
		return sendRefund{task.OrderID, task.RefundID, q.queueOf(queueRefunds, task.Account)}
	default:
		return queryRefund{task.OrderID, task.RefundID, q.queueOf(queueRefunds, task.Account)}
	}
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

// claimFunc takes up to limit rows that are due, moves their due times on, and gives a job for each.
type claimFunc func(ctx context.Context, tx pgx.Tx, limit int) ([]river.JobArgs, error)

// Lane is the jobs of a queue down to a priority, 1 being the most urgent. Less urgent ones do not hold them up.
type Lane struct {
	Queue    string
	Priority int
}

// fill queues a claim's jobs in the commit that takes their rows, if the lane has room. It reports whether there may be more.
func (q *Queue) fill(ctx context.Context, lane Lane, limit int, claim claimFunc) (more bool, err error) {
	var room bool
	err = q.pool.QueryRow(ctx, `
		SELECT count(*) < $3 FROM (SELECT FROM river_job WHERE state = 'available' AND queue = $1 AND priority <= $2 LIMIT $3) waiting`,
		lane.Queue, lane.Priority, maxBacklog).Scan(&room)
	if !room {
		return false, err
	}
	err = pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		jobs, err := claim(ctx, tx, limit)
		if err != nil || len(jobs) == 0 {
			return err
		}
		more = len(jobs) == limit
		if jobs, err = withoutTwins(ctx, tx, lane.Queue, jobs); err != nil {
			return err
		}
		return q.Insert(ctx, tx, jobs...)
	})
	return more && err == nil, err
}

// withoutTwins makes a lease start when its work does. A row comes due again while its job waits in a backlog, so a job is
// dropped if the same one is still waiting, or began late and is within its time.
func withoutTwins(ctx context.Context, tx pgx.Tx, queue string, jobs []river.JobArgs) (kept []river.JobArgs, err error) {
	kinds, encoded := make([]string, len(jobs)), make([]json.RawMessage, len(jobs))
	for i, job := range jobs {
		kinds[i] = job.Kind()
		if encoded[i], err = json.Marshal(job); err != nil {
			return nil, err
		}
	}
	var positions []int
	err = tx.QueryRow(ctx, `
		SELECT array_agg(n - 1 ORDER BY n) FROM unnest($2::text[], $3::jsonb[]) WITH ORDINALITY AS wanted (kind, args, n)
		WHERE (kind, args) NOT IN (
			SELECT kind, args FROM river_job WHERE state = 'available' AND queue = $1
			UNION ALL
			SELECT kind, args FROM river_job
			WHERE state = 'running' AND queue = $1 AND attempted_at > created_at + $4::interval AND attempted_at > now() - $5::interval)`,
		queue, kinds, encoded, lateStart, Timeout).Scan(&positions)
	for _, i := range positions {
		kept = append(kept, jobs[i])
	}
	return kept, err
}
