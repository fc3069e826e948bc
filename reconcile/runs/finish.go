package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/disklist"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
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
	merger := reconcile.NewMerger(reconcile.Options{Day: p.Day, Memory: partMemory})
	defer merger.Close() //nolint:errcheck // only temporary files
	result, err := r.merge(ctx, merger, p, held)
	if errors.Is(err, errRowsLost) { // only reading again can make up for them
		_, failure := r.pool.Exec(ctx, `UPDATE run_tasks SET step = 'read' WHERE claim = $1`, task.Claim)
		return errors.Join(err, failure)
	} else if err != nil {
		return err
	}
	store := &disklist.Store{Memory: pageBytes}
	defer store.Close() //nolint:errcheck // only temporary files
	withdrawn := disklist.New[reconcile.Finding](store, nil)
	done, err := r.compareWithLast(ctx, p, result, withdrawn.Add)
	if err != nil {
		return err
	}
	// A finding that was repaired after an earlier pass stays on the day's record, as cleared.
	record := result.Whole()
	record.Cleared = record.Cleared.Then(func(visit func(*reconcile.Finding) error) error { return withdrawn.Each(ctx, visit) })
	stored, err := packWithCarry(result, record)
	if err != nil {
		return err
	}
	defer stored.close()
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
	const finish = `
		WITH merged AS (DELETE FROM run_parts WHERE run_id = $1),
		     kept AS (SELECT $1::bigint AS id UNION SELECT run_id FROM closed_days WHERE run_id IS NOT NULL),
		     spent AS (DELETE FROM run_batches WHERE run_id IN (SELECT id FROM runs WHERE day = $2) AND (run_id NOT IN (SELECT id FROM kept) OR role = 'statement')),
		     replaced AS (DELETE FROM exports WHERE last_day = $2 AND origin = 'queried' AND id <> ALL (SELECT unnest(exports) FROM runs JOIN kept USING (id)))
		UPDATE runs SET finished_at = $3, version = $4, checked = $5, awaited = $6, findings = $7, still_open = $8, incomplete = $9,
		                carry_hash = $10, result = coalesce($11, lo_get($12)), carry = coalesce($13, lo_get($14))
		WHERE id = $1 RETURNING started_at`
	err := stored.keep(ctx, tx, func(values ...any) error {
		figures := []any{p.ID, p.Day.String(), run.FinishedAt, run.Version, run.Checked, run.Awaited, run.Findings, run.Open, run.Incomplete, stored.carryHash}
		return tx.QueryRow(ctx, finish, append(figures, values...)...).Scan(&run.StartedAt)
	})
	if err != nil {
		return err
	}
	next, err := lastPass(ctx, tx, p.Day+1, true)
	if err == nil && next.ID != 0 && next.CarryIn != stored.carryHash {
		err = r.askForPass(ctx, tx, p.Day+1)
	}
	return err
}

// merge gives the day's result, as the tickets have decided it. It lasts as long as the merger.
func (r *Runner) merge(ctx context.Context, merger *reconcile.Merger, p pass, held []bills.Bill) (_ *reconcile.Result, err error) {
	if merger.Reopens, err = r.reopens(ctx); err != nil {
		return nil, err
	}
	rows, _ := r.pool.Query(ctx, `SELECT part FROM run_parts WHERE run_id = $1 ORDER BY part`, p.ID)
	parts, err := pgx.CollectRows(rows, pgx.RowTo[int])
	given := make([][]reconcile.Input, len(parts))
	for i := 0; i < len(parts) && err == nil; i++ {
		given[i], err = r.addPart(ctx, merger, p.rowOfPart(parts[i]))
	}
	if err != nil {
		return nil, err
	}
	if err := r.checkNothingLost(p, given, slices.Contains(parts, wholePart)); err != nil {
		return nil, err
	}
	own := lacking(p.Day, p.Awaited)
	own.Inputs, own.Warnings = p.Inputs, doubtsOf(held)
	if err := merger.Add(own); err != nil {
		return nil, err
	}
	decisions, err := r.decisionsOn(ctx, r.options.Outside == nil, func(visit func(string) error) error { return merger.EachKey(ctx, visit) })
	if err != nil {
		return nil, err
	}
	return merger.Finish(ctx, decisions)
}

// addPart gives the part's tally.
func (r *Runner) addPart(ctx context.Context, merger *reconcile.Merger, stored row) (given []reconcile.Input, _ error) {
	ctx, release := context.WithCancel(ctx) // for the carry
	defer release()
	part, err := stored.scan(ctx, r.pool, merger.Visitors())
	if err == nil {
		part.Carry, err = stored.carry(ctx, r.pool, "carry")
	}
	if err != nil {
		return nil, err
	}
	// A bank's statement is used on each of its days in turn.
	part.Warnings = slices.DeleteFunc(part.Warnings, func(w reconcile.Warning) bool { return w.Code == reconcile.WarnRowsOutsideDays })
	given, part.Inputs = part.Inputs, nil
	return given, merger.Add(part)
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
