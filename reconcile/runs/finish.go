package runs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
	"github.com/reconctl/reconctl/reconcile/runs/internal/exports"
)

// The warnings that a run adds to the engine's. Each makes its day incomplete.
const (
	warnPresumedEmpty reconcile.WarningCode = "presumed_empty"
	warnNoBooks       reconcile.WarningCode = "no_books"
	warnSkipped       reconcile.WarningCode = "skipped"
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
	if r.options.Outside != nil && len(p.Exports) == 0 {
		p.Awaited = append(p.Awaited, Awaited{Kind: awaitedBooks})
	}
	result, err := r.merge(ctx, p, held)
	if errors.Is(err, errRowsLost) { // only reading again can make up for them
		_, failure := r.pool.Exec(ctx, `UPDATE run_tasks SET step = 'read' WHERE claim = $1`, task.Claim)
		return errors.Join(err, failure)
	} else if err != nil {
		return err
	}
	if err := r.decide(ctx, result, r.options.Outside == nil); err != nil {
		return err
	}
	done, withdrawn, err := r.compareWithLast(ctx, p, result)
	if err != nil {
		return err
	}
	// A finding that was repaired after an earlier pass stays on the day's record, as cleared.
	record := *result
	record.Cleared = append(slices.Clip(result.Cleared), withdrawn...)
	stored, err := packWithCarry(&record)
	if err != nil {
		return err
	}
	return r.complete(ctx, task, func(tx pgx.Tx) error {
		if err := r.conclude(ctx, tx, p, &done.Run, stored); err != nil {
			return err
		}
		if err := keepBrief(ctx, tx, p.ID, result); err != nil {
			return err
		}
		if !r.now().Before(r.deadline(p.Day)) && r.options.Outside == nil { // the allowance for a late start is over
			if _, err := tx.Exec(ctx, `UPDATE run_tasks SET due_at = $2 WHERE day = $1 AND step = 'deadline' AND claim IS NULL`, p.Day.String(), r.now()); err != nil {
				return err
			}
		}
		if err := r.options.Observer.Passed(ctx, tx, done); err != nil {
			return err
		}
		return r.options.Observer.Resumed(ctx, tx, p.Day, "It has been reconciled.")
	})
}

// conclude stores a pass as finished, drops what only earlier passes needed, and has the next day run again if its carry differs.
func (r *Runner) conclude(ctx context.Context, tx pgx.Tx, p pass, run *Run, stored packed) error {
	err := tx.QueryRow(ctx, `
		WITH merged AS (DELETE FROM run_parts WHERE run_id = $1),
		     kept AS (SELECT $1::bigint AS id UNION SELECT run_id FROM closed_days WHERE run_id IS NOT NULL),
		     spent AS (DELETE FROM run_batches WHERE run_id IN (SELECT id FROM runs WHERE day = $2) AND (run_id NOT IN (SELECT id FROM kept) OR role = 'statement')),
		     replaced AS (DELETE FROM exports WHERE last_day = $2 AND origin = 'queried' AND id <> ALL (SELECT unnest(exports) FROM runs JOIN kept USING (id)))
		UPDATE runs SET finished_at = $3, version = $4, checked = $5, awaited = $6, findings = $7, still_open = $8, incomplete = $9,
		                result = $10, carry = $11, carry_hash = $12
		WHERE id = $1 RETURNING started_at`,
		p.ID, p.Day.String(), run.FinishedAt, run.Version, run.Checked, run.Awaited, run.Findings, run.Open, run.Incomplete,
		stored.result, stored.carry, stored.carryHash).Scan(&run.StartedAt)
	if err != nil {
		return err
	}
	next, err := lastPass(ctx, tx, p.Day+1, true)
	if err == nil && next.ID != 0 && next.CarryIn != stored.carryHash {
		err = r.askForPass(ctx, tx, p.Day+1)
	}
	return err
}

func (r *Runner) merge(ctx context.Context, p pass, held []bills.Bill) (*reconcile.Result, error) {
	var number int
	rows, _ := r.pool.Query(ctx, `SELECT part, result, carry FROM run_parts WHERE run_id = $1 ORDER BY part`, p.ID)
	parts, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (part *reconcile.Result, err error) {
		var found, carry []byte
		if err := row.Scan(&number, &found, &carry); err != nil {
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
	if err := r.checkNothingLost(p, parts, number == wholePart); err != nil {
		return nil, err
	}
	own := lacking(p.Day, p.Awaited)
	own.Inputs, own.Warnings = p.Inputs, doubtsOf(held)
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
		} else if bill.IsBooks() {
			result.Warnings = append(result.Warnings, reconcile.Warning{
				Code: warnNoBooks, Day: day, Incomplete: true, Text: fmt.Sprintf("The books of %s have not come.", day),
			})
		}
	}
	return result
}

// doubtsOf keeps a day from being clean on a bill that is only presumed empty, or that was not read whole.
func doubtsOf(held []bills.Bill) (warnings []reconcile.Warning) {
	for _, bill := range held {
		if bill.Origin == bills.Presumed && bill.Kind == bills.Trade {
			warnings = append(warnings, reconcile.Warning{
				Code: warnPresumedEmpty, Account: bill.Account, Day: bill.From, Incomplete: true,
				Text: fmt.Sprintf("%s has given no bill for %s, and is presumed to have had no trades. If its portal agrees, confirm that with: "+
					"reconctl statement import --no-trades --account %[1]s --date %[2]s", bill.Account, bill.From),
			})
		}
		warnings = append(warnings, unread(bill.Name, bill.Account, bill.Gaps)...)
	}
	return warnings
}

func unread(file, account string, gaps []string) (warnings []reconcile.Warning) {
	for _, gap := range gaps {
		warnings = append(warnings, reconcile.Warning{Code: reconcile.WarnUnread, Account: account, File: file, Incomplete: true, Text: gap})
	}
	return warnings
}

// compareWithLast numbers a pass, and says how it differs from the day's last.
func (r *Runner) compareWithLast(ctx context.Context, p pass, result *reconcile.Result) (done Pass, withdrawn []reconcile.Finding, _ error) {
	done = Pass{Result: withDecided(result), Run: Run{
		Day: p.Day, Version: 1, FinishedAt: r.now(), Checked: []string{}, Awaited: p.Awaited,
		Findings: len(result.Findings), Open: len(result.Open), Incomplete: !result.Complete(),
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

	given, err := exports.Get(ctx, r.pool, last.Exports)
	if err != nil {
		return done, nil, err
	}
	replaced := slices.ContainsFunc(last.Bills, func(id int64) bool { return !slices.Contains(p.Bills, id) }) ||
		slices.ContainsFunc(given, func(e Export) bool { return e.Origin != exports.Queried && !slices.Contains(p.Exports, e.ID) })
	if done.Version = last.Version; replaced || len(last.Awaited) == 0 {
		done.Version++
	}
	listed := map[string]bool{}
	for _, f := range slices.Concat(result.Open, result.Cleared, result.SetAside) {
		listed[f.Key] = true
	}
	for _, d := range result.Decided {
		listed[d.Key] = true
	}
	for _, f := range slices.Concat(before.Open, before.Cleared) {
		if !listed[f.Key] {
			withdrawn = append(withdrawn, f)
		}
	}
	if !slices.ContainsFunc(last.Awaited, Awaited.isNeeded) {
		done.News = done.News && !maps.Equal(foundOn(before), foundOn(result))
	}
	return done, withdrawn, nil
}

// foundOn gives the kind of each finding of a result's own day, whether or not it has been decided since.
func foundOn(result *reconcile.Result) map[string]reconcile.Kind {
	found := map[string]reconcile.Kind{}
	for _, f := range result.Findings {
		found[f.Key] = f.Kind
	}
	for _, d := range result.Decided {
		if d.Day == result.To {
			found[d.Key] = d.Kind
		}
	}
	return found
}
