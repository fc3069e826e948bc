package runs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile"
)

const (
	// lease is how long a task stays with a server that has fallen silent.
	lease     = 40 * time.Second
	heartbeat = lease / 4
	// A task that failed is tried again after firstRetry, and then less and less often.
	firstRetry = 10 * time.Second
	lastRetry  = 5 * time.Minute
)

// The steps of a day. The first four go in this order, and after those of earlier days.
const (
	stepFetch    = "fetch" // every bill
	stepRead     = "read"
	stepMatch    = "match"
	stepFinish   = "finish"
	stepAwait    = "await" // the bills that have not come
	stepDeadline = "deadline"
	stepVerify   = "verify"
)

// errClaimLost means that the task was handed out again, or is no longer wanted.
var errClaimLost = errors.New("the task is no longer this job's")

// Task is one step of a day's run, as it was handed out.
type Task struct {
	Day   reconcile.Day `json:"day"`
	Step  string        `json:"step"`
	Part  int           `json:"part"`
	Claim int64         `json:"claim"`
}

// Heavy reports whether the task needs cores and memory. The others mostly wait, and should not queue behind it.
func (t Task) Heavy() bool { return t.Step == stepRead || t.Step == stepMatch || t.Step == stepFinish }

// putTask adds a task, or takes it back from whoever has it.
func putTask(ctx context.Context, tx pgx.Tx, task Task, due time.Time) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO run_tasks (day, step, part, due_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (day, step, part) DO UPDATE SET due_at = $4, claim = NULL`, task.Day.String(), task.Step, task.Part, due)
	return err
}

const isReady = `due_at <= $1 AND (stage IS NULL OR (day, stage) = (SELECT day, stage FROM run_tasks WHERE stage IS NOT NULL ORDER BY 1, 2 LIMIT 1))`

// Sweep starts the days that are due, and hands out the tasks that are ready. Call it about once a second.
func (r *Runner) Sweep(ctx context.Context) error {
	if err := r.openDueDays(ctx); err != nil {
		return err
	}
	var ready bool
	if err := r.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM run_tasks WHERE `+isReady+`)`, r.now()).Scan(&ready); !ready {
		return err
	}
	return r.plan(ctx, func(tx pgx.Tx) error { return r.handOut(ctx, tx) })
}

func (r *Runner) handOut(ctx context.Context, tx pgx.Tx) error {
	now := r.now()
	rows, _ := tx.Query(ctx, `
		WITH claimed AS (UPDATE run_tasks SET due_at = $2, claim = nextval('run_claims') WHERE `+isReady+` RETURNING *)
		SELECT day - 'epoch'::date, step, part, claim FROM claimed ORDER BY day, step, part`, now, now.Add(lease))
	tasks, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Task])
	if err != nil {
		return err
	}
	return r.options.Enqueue(ctx, tx, tasks)
}

// Do does a task, unless it has since been handed out again. After an error the task comes due again by itself.
func (r *Runner) Do(ctx context.Context, task Task) error {
	step, known := map[string]func(context.Context, Task) error{
		stepFetch: r.fetch, stepAwait: r.fetch, stepRead: r.read, stepMatch: r.match, stepFinish: r.finish,
		stepDeadline: r.checkDeadline, stepVerify: r.verify,
	}[task.Step]
	if !known {
		return fmt.Errorf("a run has no step %q", task.Step)
	}
	err := r.renew(ctx, task)
	if err == nil {
		working, stop := context.WithCancel(ctx)
		defer stop()
		go r.keepAlive(working, task, stop)
		err = step(working, task)
	}
	if err == nil || errors.Is(err, errClaimLost) {
		return nil
	}
	return r.putOff(ctx, task, err)
}

func (r *Runner) renew(ctx context.Context, task Task) error {
	renewed, err := r.pool.Exec(ctx, `UPDATE run_tasks SET due_at = $2 WHERE claim = $1`, task.Claim, r.now().Add(lease))
	if err == nil && renewed.RowsAffected() == 0 {
		return errClaimLost
	}
	return err
}

func (r *Runner) keepAlive(ctx context.Context, task Task, stop func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeat):
		}
		if errors.Is(r.renew(ctx, task), errClaimLost) {
			stop()
		}
	}
}

// putOff records a failure, and gives it back unless the task was taken away meanwhile.
func (r *Runner) putOff(ctx context.Context, task Task, failure error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second) // the server may be stopping
	defer cancel()
	kept, err := r.pool.Exec(ctx, `
		UPDATE run_tasks SET claim = NULL, tries = tries + 1, problem = $2, due_at = $3::timestamptz + least($4::interval * 2 ^ least(tries, 10), $5)
		WHERE claim = $1`, task.Claim, brief(failure), r.now(), firstRetry, lastRetry)
	if err == nil && kept.RowsAffected() == 0 {
		return nil
	}
	return errors.Join(fmt.Errorf("run of %s, step %s: %w", task.Day, task.Step, failure), err)
}

// brief fits an error, which may quote a damaged file, on one line of a status or an alert.
func brief(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Sprintf("%.400s", strings.ReplaceAll(strings.ToValidUTF8(first, "?"), "\x00", "?"))
}

// complete ends a task together with what follows from it, and hands out whatever that makes ready.
// Of two servers that did the same task, only the one with its latest claim gets past the delete.
func (r *Runner) complete(ctx context.Context, task Task, follow func(pgx.Tx) error) error {
	return r.plan(ctx, func(tx pgx.Tx) error {
		deleted, err := tx.Exec(ctx, `DELETE FROM run_tasks WHERE claim = $1`, task.Claim)
		if err != nil {
			return err
		} else if deleted.RowsAffected() == 0 {
			return errClaimLost
		}
		if err := follow(tx); err != nil {
			return err
		}
		return r.handOut(ctx, tx)
	})
}
