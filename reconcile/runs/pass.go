package runs

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/shards"
)

// pass is a row of runs, without its result and carry.
type pass struct {
	ID          int64
	Day         reconcile.Day
	Bills       []int64
	Exports     []int64
	CarryIn     string
	Boundaries  shards.Boundaries
	Inputs      []reconcile.Input
	Fingerprint string
	Version     int
	Awaited     []Awaited
}

// lastPass gives a day's last finished pass, or the one under way. Its ID is zero if there is none.
func lastPass(ctx context.Context, db bills.DB, day reconcile.Day, finished bool) (pass, error) {
	return onePass(ctx, db, `day = $1 AND (finished_at IS NOT NULL) = $2`, day.String(), finished)
}

func onePass(ctx context.Context, db bills.DB, where string, args ...any) (pass, error) {
	rows, _ := db.Query(ctx, `
		SELECT id, day - 'epoch'::date, bills, exports, carry_in, boundaries, inputs, fingerprint, coalesce(version, 0), awaited
		FROM runs WHERE `+where+` ORDER BY id DESC LIMIT 1`, args...)
	p, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[pass])
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return p, err
}

// result reads all of it into memory. The night itself uses [row.scan].
func (p pass) result(ctx context.Context, db bills.DB) (result *reconcile.Result, _ error) {
	plain, err := p.row().open(ctx, db, "result")
	if err == nil {
		err = json.NewDecoder(plain).Decode(&result)
	}
	if err == nil {
		result.Run = fmt.Sprint("#", p.ID)
	}
	return result, err
}

// carryInto gives what the day before left, for as long as the context lasts, and its hash. It is nil if that day was never run.
func carryInto(ctx context.Context, db bills.DB, day reconcile.Day) (_ *reconcile.Carry, hash string, _ error) {
	var before pass
	err := db.QueryRow(ctx, `SELECT id, carry_hash FROM runs WHERE day = $1 AND finished_at IS NOT NULL ORDER BY id DESC LIMIT 1`,
		(day-1).String()).Scan(&before.ID, &hash)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", err
	}
	carry, err := before.row().carry(ctx, db, "carry")
	return carry, hash, err
}

// begin records a new pass, and clears away what an interrupted one left.
func (r *Runner) begin(ctx context.Context, task Task, p *pass) error {
	return r.plan(ctx, func(tx pgx.Tx) error {
		if err := checkClaim(ctx, tx, task); err != nil {
			return err
		}
		return p.insert(ctx, tx, r.now())
	})
}

func (p *pass) insert(ctx context.Context, tx pgx.Tx, now time.Time) error {
	return tx.QueryRow(ctx, `
		WITH abandoned AS (DELETE FROM runs WHERE day = $1 AND finished_at IS NULL)
		INSERT INTO runs (day, started_at, bills, carry_in) VALUES ($1, $2, '{}', $3) RETURNING id`, p.Day.String(), now, p.CarryIn).Scan(&p.ID)
}

// use notes the bills that a pass reads, and gives them as its inputs.
func (p *pass) use(held []bills.Bill) (inputs []reconcile.Input) {
	p.Bills = []int64{}
	for _, bill := range held {
		p.Bills, inputs = append(p.Bills, bill.ID), append(inputs, bills.Input(bill))
	}
	return inputs
}

// fingerprint is the same for two passes if they would find the same. Books stands for what they read of the books.
func (r *Runner) fingerprint(p pass, held []bills.Bill, books string) string {
	rules := r.options.Rules
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, books, p.Bills, p.CarryIn, r.awaited(held), rules.Zone, rules.Grace, rules.PayoutDays,
		rules.FeeRates, rules.FeeTerms, rules.Tolerance, rules.ExpectFunds, rules.Scope, rules.AccountScopes)))
}

// proceed hands a pass that has been read on to its next steps, unless it has read exactly what the last one did.
// The parts from firstPart to lastPart have yet to be matched. The finish inherits the tries, so that a pass that is
// read again and again still stalls.
func (r *Runner) proceed(ctx context.Context, tx pgx.Tx, task Task, p pass, firstPart, lastPart int) error {
	last, err := lastPass(ctx, tx, p.Day, true)
	if err != nil {
		return err
	}
	if last.Fingerprint == p.Fingerprint {
		return r.leaveAsItIs(ctx, tx, p.Day)
	}
	_, err = tx.Exec(ctx, `
		WITH described AS (
			UPDATE runs SET bills = $2, exports = coalesce($3::bigint[], '{}'), boundaries = coalesce($4::text[], '{}'), inputs = $5, fingerprint = $6
			WHERE id = $1)
		INSERT INTO run_tasks (day, step, part, due_at, tries, problem)
		SELECT $7::date, 'match', generate_series($8::integer, $9::integer), $10::timestamptz, 0, ''
		UNION ALL SELECT $7, 'finish', 0, $10, $11::integer, $12::text`,
		p.ID, p.Bills, p.Exports, p.Boundaries, p.Inputs, p.Fingerprint, p.Day.String(), firstPart, lastPart, r.now(), task.failures, task.problem)
	return err
}

// leaveAsItIs drops the pass under way, so that the day's last one stands.
func (r *Runner) leaveAsItIs(ctx context.Context, tx pgx.Tx, day reconcile.Day) error {
	if _, err := tx.Exec(ctx, `DELETE FROM runs WHERE day = $1 AND finished_at IS NULL`, day.String()); err != nil {
		return err
	}
	return r.options.Observer.Resumed(ctx, tx, day, "Its last result stands.")
}
