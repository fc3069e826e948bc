package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/backoff"
	"github.com/reconctl/reconctl/reconcile"
)

const (
	// lease is how long a task stays with a server that has fallen silent.
	lease     = 40 * time.Second
	heartbeat = lease / 4
	// A task that failed is tried again after firstRetry, and then less and less often.
	firstRetry = 10 * time.Second
	lastRetry  = 5 * time.Minute
	// stalledAfter is the failures of one task, over some five minutes, after which a person is told.
	stalledAfter = 6
)

// The steps of a day. The first four go in this order, and after those of earlier days.
const (
	stepFetch    = "fetch" // every bill
	stepRead     = "read"
	stepMatch    = "match"
	stepFinish   = "finish"
	stepAwait    = "await"  // the bills that have not come
	stepReread   = "reread" // outside books that could not be used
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

	failures int    // the tries before this one
	problem  string // of the last that left word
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
		stepReread: r.reread, stepDeadline: r.checkDeadline, stepVerify: r.verify,
	}[task.Step]
	if !known {
		return fmt.Errorf("a run has no step %q", task.Step)
	}
	err := r.takeUp(ctx, &task)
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

// takeUp counts a try as it begins, since one that kills its server cannot count itself.
func (r *Runner) takeUp(ctx context.Context, task *Task) error {
	var blocks bool
	err := r.pool.QueryRow(ctx, `UPDATE run_tasks SET due_at = $2, tries = tries + 1 WHERE claim = $1 RETURNING tries - 1, problem, stage IS NOT NULL`,
		task.Claim, r.now().Add(lease)).Scan(&task.failures, &task.problem, &blocks)
	if errors.Is(err, pgx.ErrNoRows) {
		return errClaimLost
	} else if err != nil || !blocks || task.failures < stalledAfter {
		return err
	}
	return r.plan(ctx, func(tx pgx.Tx) error {
		if err := checkClaim(ctx, tx, *task); err != nil {
			return err
		}
		return r.options.Observer.Stalled(ctx, tx, task.Day, cmp.Or(task.problem, "each server that took the step "+task.Step+" stopped before it ended"))
	})
}

func checkClaim(ctx context.Context, tx pgx.Tx, task Task) error {
	var claimed bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM run_tasks WHERE claim = $1)`, task.Claim).Scan(&claimed)
	if err == nil && !claimed {
		return errClaimLost
	}
	return err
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
	kept, err := r.pool.Exec(ctx, `UPDATE run_tasks SET claim = NULL, problem = $2, due_at = $3 WHERE claim = $1`,
		task.Claim, brief(failure), r.now().Add(backoff.Doubled(firstRetry, task.failures, lastRetry)))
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
