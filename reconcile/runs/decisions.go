package runs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// pairsLookBack is how long after a pair was decided a run may still need it: as long as a credit is carried.
const pairsLookBack = 90

// decide brings a result in memory in line with the tickets: a finding is decided if a person has closed its ticket, and open again
// if that ticket is.
func (r *Runner) decide(ctx context.Context, result *reconcile.Result) error {
	decisions, err := r.decisionsOn(ctx, true, func(visit func(key string) error) error {
		return withDecided(result.Whole()).Open(func(f *reconcile.Finding) error { return visit(f.Key) })
	})
	if err != nil {
		return err
	}
	reopens, err := r.reopens(ctx)
	if err != nil {
		return err
	}
	result.Decided = slices.DeleteFunc(result.Decided, func(d reconcile.Decided) bool {
		if !reopens(&d) {
			return false
		}
		if result.Open = append(result.Open, d.Finding); d.Day >= result.From {
			result.Findings = append(result.Findings, d.Finding)
		}
		return true
	})
	return result.Decide(decisions)
}

// reopens gives the test of whether a decision has been taken back.
func (r *Runner) reopens(ctx context.Context) (func(*reconcile.Decided) bool, error) {
	reopened, err := tickets.Reopened(ctx, r.pool)
	slices.Sort(reopened) // the database may have another collation
	return func(d *reconcile.Decided) bool {
		_, isReopened := slices.BinarySearch(reopened, d.Key)
		return isReopened && d.Action != reconcile.Pair
	}, err
}

// decisionsOn gives what people decided of some findings. Pairs are left for the engine if it is yet to match them.
func (r *Runner) decisionsOn(ctx context.Context, withPairs bool, eachKey func(visit func(key string) error) error) (decisions []reconcile.Decision, _ error) {
	const keysAtOnce = 20_000
	var keys []string
	ask := func() error {
		closed, err := tickets.Decisions(ctx, r.pool, keys)
		for _, d := range closed {
			if decision := decisionOf(d); withPairs || decision.Action != reconcile.Pair {
				decision.Saw = &reconcile.Seen{Kind: d.Kind, Amount: d.Amount}
				decisions = append(decisions, decision)
			}
		}
		keys = nil
		return err
	}
	err := eachKey(func(key string) error {
		if keys = append(keys, key); len(keys) < keysAtOnce {
			return nil
		}
		return ask()
	})
	if err == nil {
		err = ask()
	}
	return decisions, err
}

func decisionOf(d tickets.Decision) reconcile.Decision {
	return reconcile.Decision{Key: d.Key, Action: reconcile.Action(d.Action), Reason: cmp.Or(d.Reason, string(d.Action)), By: d.By, With: d.With, IfKnown: true}
}

// carryFor gives what the day before left, without the decisions that have been taken back since.
func (r *Runner) carryFor(ctx context.Context, day reconcile.Day) (*reconcile.Carry, string, error) {
	carry, hash, err := carryInto(ctx, r.pool, day)
	if carry == nil || err != nil {
		return nil, hash, err
	}
	reopened, err := tickets.Reopened(ctx, r.pool)
	return carry, hash, cmp.Or(err, carry.Withdraw(reopened...))
}

// pairs gives the decisions that the engine must know before it matches a day.
func (r *Runner) pairs(ctx context.Context, day reconcile.Day) (decisions []reconcile.Decision, _ error) {
	paired, err := tickets.Pairs(ctx, r.pool, (day - pairsLookBack).Start(r.zone))
	for _, d := range paired {
		decisions = append(decisions, decisionOf(d))
	}
	return decisions, err
}

// RunAgainSince has the days run again that may have used a decision of that time, if the transaction commits.
// Call it before any ticket is locked.
func (r *Runner) RunAgainSince(ctx context.Context, tx pgx.Tx, decided time.Time) error {
	if _, err := tx.Exec(ctx, lockPlan); err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, `SELECT DISTINCT day - 'epoch'::date FROM runs WHERE finished_at IS NULL OR finished_at >= $1`, decided)
	days, err := pgx.CollectRows(rows, pgx.RowTo[reconcile.Day])
	for _, day := range days {
		err = cmp.Or(err, r.askForPass(ctx, tx, day))
	}
	return err
}

// Unclaimed gives the bank's credits that pay nothing, as the newest day left them.
func (r *Runner) Unclaimed(ctx context.Context) ([]reconcile.BankLine, error) {
	left, err := r.Pairables(ctx)
	return left.Unclaimed, err
}

// withDecided gives lists whose Open also holds what was accepted or written off, since those differences are still there.
func withDecided(lists reconcile.Lists) reconcile.Lists {
	lists.Open = lists.Open.Then(func(visit func(*reconcile.Finding) error) error {
		return lists.Decided(func(d *reconcile.Decided) error {
			if d.Action == reconcile.Pair {
				return nil
			}
			return visit(&d.Finding)
		})
	})
	return lists
}
