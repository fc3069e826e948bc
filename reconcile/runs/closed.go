package runs

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
)

// A closed day can still be run again, since the days after it need its carry. Its result and its record stay those of the pass that it was closed on.

// Hold runs a transaction during which no pass finishes.
func (r *Runner) Hold(ctx context.Context, work func(pgx.Tx) error) error { return r.plan(ctx, work) }

// CloseDays lets the last pass of each day stand for good. Call it within [Runner.Hold].
func CloseDays(ctx context.Context, tx pgx.Tx, from, to reconcile.Day) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO closed_days (day, run_id, carry_in)
		SELECT days.day, last.id, (
			SELECT carry FROM runs WHERE day = days.day - 1 AND carry_hash = last.carry_in AND length(carry) > 0 ORDER BY id DESC LIMIT 1)
		FROM (SELECT $1::date + generate_series(0, $2::date - $1::date) AS day) days
		LEFT JOIN LATERAL (SELECT id, carry_in FROM runs WHERE day = days.day AND finished_at IS NOT NULL ORDER BY id DESC LIMIT 1) last ON true`,
		from.String(), to.String())
	return err
}

// ReopenDays lets each day's newest pass stand again.
func ReopenDays(ctx context.Context, tx pgx.Tx, from, to reconcile.Day) error {
	_, err := tx.Exec(ctx, `DELETE FROM closed_days WHERE day BETWEEN $1 AND $2`, from.String(), to.String())
	return err
}

// mayStand is the condition on a row of runs that it is finished, and that its day was not closed on another.
const mayStand = `finished_at IS NOT NULL AND NOT EXISTS (SELECT FROM closed_days c WHERE c.day = runs.day AND c.run_id IS DISTINCT FROM runs.id)`

// standingPass gives the pass that a day was closed on, or else its last finished one. Its ID is zero if there is none.
func standingPass(ctx context.Context, db bills.DB, day reconcile.Day) (pass, error) {
	return onePass(ctx, db, `day = $1 AND `+mayStand, day.String())
}

// standingCarry gives the carry that the day's standing pass started from.
func (r *Runner) standingCarry(ctx context.Context, day reconcile.Day) (*reconcile.Carry, error) {
	rows, _ := r.pool.Query(ctx, `SELECT carry_in IS NOT NULL FROM closed_days WHERE day = $1`, day.String())
	switch kept, err := pgx.CollectRows(rows, pgx.RowTo[bool]); {
	case err != nil:
		return nil, err
	case len(kept) == 0:
		carry, _, err := r.carryFor(ctx, day)
		return carry, err
	case !kept[0]:
		return nil, nil
	default:
		return row{"closed_days", "day = $1", []any{day.String()}}.carry(ctx, r.pool, "carry_in")
	}
}

// AsRun gives a day's result with only the decisions that its run knew of, or nil if it has none.
func AsRun(ctx context.Context, tx pgx.Tx, day reconcile.Day) (*reconcile.Result, error) {
	p, err := standingPass(ctx, tx, day)
	if err != nil || p.ID == 0 {
		return nil, err
	}
	return p.result(ctx, tx)
}

// A LatePass is one over a day that was already closed.
type LatePass struct {
	ID, Before int64 // Before is the pass that it replaced, or zero
	Day        reconcile.Day
	FinishedAt time.Time
}

// LatePasses lists them, oldest first.
func LatePasses(ctx context.Context, tx pgx.Tx) ([]LatePass, error) {
	rows, _ := tx.Query(ctx, `
		SELECT id, coalesce(lag(id) OVER (PARTITION BY day ORDER BY id), c.run_id, 0), day - 'epoch'::date, finished_at
		FROM closed_days c JOIN runs USING (day) WHERE finished_at IS NOT NULL AND id > coalesce(c.run_id, 0) ORDER BY id`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[LatePass])
}

// Results gives what the pass replaced, which is empty if it was the day's first, and what it found.
func (late LatePass) Results(ctx context.Context, tx pgx.Tx) (before, after *reconcile.Result, err error) {
	if before = (&reconcile.Result{}); late.Before != 0 {
		if before, err = (pass{ID: late.Before}).result(ctx, tx); err != nil {
			return nil, nil, err
		}
	}
	after, err = pass{ID: late.ID}.result(ctx, tx)
	return before, after, err
}
