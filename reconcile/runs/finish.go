package runs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
)

// finish merges the parts of a pass, and makes it the day's result.
func (r *Runner) finish(ctx context.Context, task Task) error {
	p, err := lastPass(ctx, r.pool, task.Day, false)
	if err != nil {
		return err
	}
	held, err := bills.Get(ctx, r.pool, p.Bills)
	if err != nil {
		return err
	}
	p.Awaited = r.awaited(held)
	result, err := r.merge(ctx, p)
	if err != nil {
		return err
	}
	done, withdrawn, err := r.compareWithLast(ctx, p, result)
	if err != nil {
		return err
	}
	// A finding that was repaired after an earlier pass stays on the day's record, as cleared.
	record := *result
	record.Cleared = append(slices.Clip(result.Cleared), withdrawn...)
	found, err := packResult(&record)
	if err != nil {
		return err
	}
	hash := sha256.New()
	carry, err := pack(func(w io.Writer) error { return result.Carry.Write(io.MultiWriter(w, hash)) })
	if err != nil {
		return err
	}
	carryHash := fmt.Sprintf("%x", hash.Sum(nil))

	return r.complete(ctx, task, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			WITH merged AS (DELETE FROM run_parts WHERE run_id = $1),
			     spent AS (DELETE FROM run_batches WHERE run_id IN (SELECT id FROM runs WHERE day = $2) AND (run_id <> $1 OR role = 'statement'))
			UPDATE runs SET finished_at = $3, version = $4, checked = $5, awaited = $6, findings = $7, still_open = $8, result = $9, carry = $10, carry_hash = $11
			WHERE id = $1 RETURNING started_at`,
			p.ID, p.Day.String(), done.FinishedAt, done.Version, done.Checked, done.Awaited, done.Findings, done.Open, found, carry, carryHash).Scan(&done.StartedAt)
		if err != nil {
			return err
		}
		next, err := lastPass(ctx, tx, p.Day+1, true)
		if err == nil && next.ID != 0 && next.CarryIn != carryHash {
			err = r.askForPass(ctx, tx, p.Day+1)
		}
		if err == nil && !r.now().Before(r.deadline(p.Day)) { // the allowance for a late start is over
			_, err = tx.Exec(ctx, `UPDATE run_tasks SET due_at = $2 WHERE day = $1 AND step = 'deadline' AND claim IS NULL`, p.Day.String(), r.now())
		}
		if err != nil {
			return err
		}
		return r.options.Observer.Passed(ctx, tx, done)
	})
}

func (r *Runner) merge(ctx context.Context, p pass) (*reconcile.Result, error) {
	rows, _ := r.pool.Query(ctx, `SELECT result, carry FROM run_parts WHERE run_id = $1 ORDER BY part`, p.ID)
	parts, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (part *reconcile.Result, err error) {
		var found, carry []byte
		if err := row.Scan(&found, &carry); err != nil {
			return nil, err
		}
		if part, err = unpackResult(found); err == nil {
			part.Carry, err = unpackCarry(carry)
		}
		return part, err
	})
	if err != nil {
		return nil, err
	}
	if want := p.Boundaries.Parts() + 1; len(parts) != want {
		return nil, fmt.Errorf("the pass has %d of its %d parts", len(parts), want)
	}
	own := lacking(p.Day, p.Awaited)
	own.Inputs = p.Inputs
	result := reconcile.Merge(append(parts, own)...)
	// A bank's statement is used on each of its days in turn.
	result.Warnings = slices.DeleteFunc(result.Warnings, func(w reconcile.Warning) bool { return w.Code == reconcile.WarnRowsOutsideDays })
	return result, nil
}

// lacking marks accounts as not checked even if the books have nothing of theirs, since their bills may still show money.
func lacking(day reconcile.Day, awaited []Awaited) *reconcile.Result {
	result := &reconcile.Result{From: day, To: day}
	for _, bill := range awaited {
		if bill.IsTrade() {
			result.Checks = append(result.Checks, reconcile.Check{
				Leg: reconcile.LegPayments, Account: bill.Account, InBooks: true, Missing: reconcile.RoleStatement, Days: []reconcile.Day{day},
			})
		}
	}
	return result
}

// IsTrade reports whether the account is not checked without the bill.
func (a Awaited) IsTrade() bool { return a.Kind == string(bills.Trade) }

// compareWithLast numbers a pass, and says how it differs from the day's last.
func (r *Runner) compareWithLast(ctx context.Context, p pass, result *reconcile.Result) (done Pass, withdrawn []reconcile.Finding, _ error) {
	done = Pass{Result: result, Run: Run{
		Day: p.Day, Version: 1, FinishedAt: r.now(), Checked: []string{}, Awaited: p.Awaited,
		Findings: len(result.Findings), Open: len(result.Open),
	}}
	for _, check := range result.Checks {
		if check.Leg == reconcile.LegPayments && check.Checked {
			done.Checked = append(done.Checked, check.Account)
		}
	}
	done.News = done.Complete()
	last, err := lastPass(ctx, r.pool, p.Day, true)
	if last.ID == 0 {
		return done, nil, err
	}
	before, err := last.result(ctx, r.pool)
	if err != nil {
		return done, nil, err
	}

	replaced := slices.ContainsFunc(last.Bills, func(id int64) bool { return !slices.Contains(p.Bills, id) })
	if done.Version = last.Version; replaced || len(last.Awaited) == 0 {
		done.Version++
	}
	listed := map[string]bool{}
	for _, f := range slices.Concat(result.Open, result.Cleared, result.Dropped) {
		listed[f.Key] = true
	}
	for _, f := range slices.Concat(before.Open, before.Cleared) {
		if !listed[f.Key] {
			withdrawn = append(withdrawn, f)
		}
	}
	if !slices.ContainsFunc(last.Awaited, Awaited.IsTrade) {
		done.News = done.News && !slices.EqualFunc(before.Findings, result.Findings, func(a, b reconcile.Finding) bool { return a.Key == b.Key && a.Kind == b.Kind })
	}
	return done, withdrawn, nil
}
