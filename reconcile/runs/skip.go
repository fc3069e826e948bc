package runs

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
)

var errNotFailing = refusal.New(refusal.Conflict, "run_not_failing", "only a day that fails can be skipped")

// Skip is a person's word that a day need not hold up the later ones.
type Skip struct {
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

// Skip gives up on a day that fails. What an earlier pass checked stands, and all else on the day is not checked.
// [Runner.Start] takes the day up again.
func (r *Runner) Skip(ctx context.Context, day reconcile.Day, by, reason string) error {
	if err := checkReason(reason); err != nil {
		return err
	}
	skip := Skip{By: by, Reason: reason, At: r.now()}
	return r.plan(ctx, func(tx pgx.Tx) error {
		var failing bool
		err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM run_tasks WHERE day = $1 AND stage IS NOT NULL AND (problem <> '' OR tries > 1))`,
			day.String()).Scan(&failing)
		if err != nil {
			return err
		} else if !failing {
			return errNotFailing.With("no step of %s has failed; a day that only waits for a bill or its books holds up no other", day)
		}
		_, err = tx.Exec(ctx, `
			WITH dropped AS (DELETE FROM run_tasks WHERE day = $1 AND step <> 'verify'),
			     abandoned AS (DELETE FROM runs WHERE day = $1 AND finished_at IS NULL)
			UPDATE run_days SET skipped = $2 WHERE day = $1`, day.String(), skip)
		if err != nil {
			return err
		}
		if last, err := lastPass(ctx, tx, day, true); err != nil {
			return err
		} else if last.ID == 0 {
			if err := r.passOver(ctx, tx, day, skip); err != nil {
				return err
			}
		}
		return r.options.Observer.Resumed(ctx, tx, day, fmt.Sprintf("%s skipped it: %s", by, reason))
	})
}

// passOver records a pass that checked nothing, and hands on what the day before left. It does without the engine,
// which may be what fails.
func (r *Runner) passOver(ctx context.Context, tx pgx.Tx, day reconcile.Day, skip Skip) error {
	ctx, release := context.WithCancel(ctx) // for the carry
	defer release()
	carry, carryHash, err := carryInto(ctx, tx, day)
	if err != nil {
		return err
	}
	p := pass{Day: day, CarryIn: carryHash}
	if err := p.insert(ctx, tx, skip.At); err != nil {
		return err
	}
	run := Run{Day: day, Version: 1, FinishedAt: skip.At, Checked: []string{}, Awaited: r.awaited(nil), Incomplete: true}
	unchecked := lacking(day, run.Awaited)
	unchecked.Warnings = []reconcile.Warning{{
		Code: warnSkipped, Day: day, Incomplete: true, Text: fmt.Sprintf("%s was not checked, because %s skipped it: %s", day, skip.By, skip.Reason),
	}}
	if carry == nil {
		carry = &reconcile.Carry{Version: reconcile.CarryVersion}
	} else {
		before, err := lastPass(ctx, tx, day-1, true)
		if err != nil {
			return err
		}
		left, err := before.result(ctx, tx)
		if err != nil {
			return err
		}
		unchecked.Open, unchecked.Waiting, unchecked.Decided = left.Open, left.Waiting, left.Decided
	}
	for _, account := range r.options.Accounts {
		carry.NotChecked = append(carry.NotChecked, reconcile.NotChecked{Account: account.Name, Leg: reconcile.LegPayments, Day: day})
	}
	result := reconcile.Merge(unchecked)
	carry.Day, result.Carry, run.Open = day, carry, len(result.Open)
	stored, err := packWithCarry(result, result.Whole())
	if err != nil {
		return err
	}
	defer stored.close()
	return r.conclude(ctx, tx, p, &run, stored)
}
