package runs

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
)

// lateStartAllowance lets a day that starts near or after its deadline finish before it is called overdue.
const lateStartAllowance = 30 * time.Minute

var errFutureDay = refusal.New(refusal.Conflict, "future_day", "the day has not begun")

// openDueDays starts every day that the schedule has reached, from the first that has books.
func (r *Runner) openDueDays(ctx context.Context) error {
	now := r.now()
	if now.Unix() < r.quietUntil.Load() {
		return nil
	}
	err := r.plan(ctx, func(tx pgx.Tx) error {
		first, err := r.firstUnscheduled(ctx, tx)
		if first == 0 {
			return err
		}
		day := first
		for ; !r.startTime(day).After(now); day++ {
			if err := r.start(ctx, tx, day); err != nil {
				return err
			}
		}
		if day == first {
			return nil
		}
		if _, err := tx.Exec(ctx, `UPDATE run_days SET scheduled = true WHERE day >= $1 AND day < $2`, first.String(), day.String()); err != nil {
			return err
		}
		return putTask(ctx, tx, Task{Day: day - 1, Step: stepVerify}, now)
	})
	if err == nil {
		r.quietUntil.Store(r.options.Next(now).Unix())
	}
	return err
}

// startTime is the schedule's first time at or after the day's end.
func (r *Runner) startTime(day reconcile.Day) time.Time {
	return r.options.Next((day + 1).Start(r.zone).Add(-time.Second))
}

// firstUnscheduled gives zero while there is no order. It scans the orders only until the first night.
// Outside books are run from the day on which the service first started.
func (r *Runner) firstUnscheduled(ctx context.Context, tx pgx.Tx) (day reconcile.Day, err error) {
	since, err := r.claimDatabase(ctx, tx)
	if err != nil {
		return 0, err
	}
	err = tx.QueryRow(ctx, `SELECT coalesce(max(day) + 1 - 'epoch'::date, 0) FROM run_days WHERE scheduled`).Scan(&day)
	if err != nil || day != 0 {
		return day, err
	}
	if r.options.Outside != nil {
		return since, nil
	}
	var first *time.Time
	if err := tx.QueryRow(ctx, `SELECT least((SELECT min(created_at) FROM orders), (SELECT min(at) FROM wallet_entries WHERE kind = 'top_up' AND account <> ''))`).Scan(&first); first == nil {
		return 0, err
	}
	return reconcile.DayOf(first.In(r.zone)), nil
}

// start has a day's bills fetched, from which the rest follows. The first time, it also sets the day's deadline.
func (r *Runner) start(ctx context.Context, tx pgx.Tx, day reconcile.Day) error {
	_, err := tx.Exec(ctx, `
		WITH resumed AS (UPDATE run_days SET skipped = NULL WHERE day = $1 AND skipped IS NOT NULL),
		     added AS (INSERT INTO run_days (day) VALUES ($1) ON CONFLICT DO NOTHING RETURNING day)
		INSERT INTO run_tasks (day, step, due_at) SELECT day, 'deadline', greatest($2::timestamptz, $3) FROM added`,
		day.String(), r.deadline(day), r.now().Add(lateStartAllowance))
	if err != nil {
		return err
	}
	return putTask(ctx, tx, Task{Day: day, Step: stepFetch}, r.now())
}

func (r *Runner) deadline(day reconcile.Day) time.Time {
	return r.options.Deadline((day + 1).Start(r.zone))
}

// Start asks for a day to be run now, after any earlier ones that the schedule has not reached.
// Its bills are fetched again. If they and the books are as before, nothing changes.
// Today may be run as far as it has come, and the schedule then runs it again.
func (r *Runner) Start(ctx context.Context, day reconcile.Day) error {
	if err := r.checkBegun(day); err != nil {
		return err
	}
	return r.plan(ctx, func(tx pgx.Tx) error { return r.startDays(ctx, tx, day, day) })
}

func (r *Runner) startDays(ctx context.Context, tx pgx.Tx, from, to reconcile.Day) error {
	first, err := r.firstUnscheduled(ctx, tx)
	for day := min(from, cmp.Or(first, from)); day <= to && err == nil; day++ {
		err = r.start(ctx, tx, day)
	}
	return err
}

func (r *Runner) checkBegun(day reconcile.Day) error {
	if day > reconcile.DayOf(r.now()) {
		return errFutureDay.With("%s has not begun in %s", day, r.zone)
	}
	return nil
}

// askForPass has a day read again, if it was ever started and is not skipped. A pass of that day or a later one that is under way
// may rest on what has just changed, so it starts again.
func (r *Runner) askForPass(ctx context.Context, tx pgx.Tx, day reconcile.Day) error {
	_, err := tx.Exec(ctx, `
		WITH abandoned AS (DELETE FROM run_tasks WHERE day >= $1 AND step IN ('match', 'finish') RETURNING day)
		INSERT INTO run_tasks (day, step, due_at)
		SELECT day, 'read', $2 FROM run_days
		WHERE skipped IS NULL AND (day = $1 OR day IN (SELECT day FROM abandoned UNION SELECT day FROM run_tasks WHERE day > $1 AND step = 'read'))
		ON CONFLICT (day, step, part) DO UPDATE SET due_at = $2, claim = NULL, tries = CASE run_tasks.problem WHEN '' THEN 0 ELSE run_tasks.tries END`,
		day.String(), r.now())
	return err
}

// checkDeadline tells the observer of a day that is not done.
func (r *Runner) checkDeadline(ctx context.Context, task Task) error {
	return r.complete(ctx, task, func(tx pgx.Tx) error {
		status, err := r.status(ctx, tx, task.Day)
		if err != nil || status.State != Waiting && len(status.Runs) > 0 && len(status.Runs[0].Awaited) == 0 {
			return err
		}
		return r.options.Observer.Overdue(ctx, tx, status)
	})
}

func (r *Runner) verify(ctx context.Context, task Task) error {
	if err := r.options.Observer.Verify(ctx); err != nil {
		return err
	}
	return r.complete(ctx, task, func(pgx.Tx) error { return nil })
}
