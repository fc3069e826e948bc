package runs

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
)

// A brief keeps this many warnings, and the keys of this many findings with a suggestion.
const (
	mostBriefWarnings = 50
	mostSuggested     = 5000
)

// Brief is a day's result as its last pass left it, without the lists that grow with the findings. It is quick to read on any day.
type Brief struct {
	Day         reconcile.Day          `json:"day"`
	Counts      reconcile.Counts       `json:"counts"`
	Waiting     int                    `json:"waiting"`
	Checks      []reconcile.Check      `json:"checks"`
	Warnings    []reconcile.Warning    `json:"warnings"`
	Bridges     []reconcile.Bridge     `json:"bridges"`
	Settlements []reconcile.Settlement `json:"settlements"`
}

// Pairables is what a pass left for a person to pair.
type Pairables struct {
	Suggested []string             `json:"suggested"` // the keys of open findings that have a suggestion
	Unclaimed []reconcile.BankLine `json:"unclaimed"`
}

func keepBrief(ctx context.Context, db bills.DB, runID int64, r *reconcile.Result) error {
	brief := Brief{r.To, r.Counts, int(r.Tally().Waiting), r.Checks, r.Warnings[:min(len(r.Warnings), mostBriefWarnings)], r.Bridges, r.Settlements}
	pairables := Pairables{Unclaimed: []reconcile.BankLine{}}
	err := r.Whole().Unclaimed(func(credit *reconcile.BankLine) error {
		pairables.Unclaimed = append(pairables.Unclaimed, *credit)
		return nil
	})
	if err == nil && r.Tally().Suggested > 0 {
		err = r.Whole().Open(func(f *reconcile.Finding) error {
			if f.Suggestion != nil && len(pairables.Suggested) < mostSuggested {
				pairables.Suggested = append(pairables.Suggested, f.Key)
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	rows, _ := db.Query(ctx, `INSERT INTO run_briefs VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, runID, brief, pairables)
	rows.Close()
	return rows.Err()
}

// briefed makes the briefs that some passes lack, such as those that an earlier release finished, and gives the passes' ids.
func (r *Runner) briefed(ctx context.Context, selectIDs string, args ...any) ([]int64, error) {
	rows, _ := r.pool.Query(ctx, selectIDs, args...)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return nil, err
	}
	rows, _ = r.pool.Query(ctx, `SELECT unnest($1::bigint[]) EXCEPT SELECT run_id FROM run_briefs WHERE run_id = ANY($1)`, ids)
	lacking, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	for i := 0; i < len(lacking) && err == nil; i++ {
		var result *reconcile.Result
		if result, err = (pass{ID: lacking[i]}).result(ctx, r.pool); err == nil {
			err = keepBrief(ctx, r.pool, lacking[i], result)
		}
	}
	return ids, err
}

// Briefs gives the briefs of those of some days that have a finished pass, oldest first.
func (r *Runner) Briefs(ctx context.Context, from, to reconcile.Day) ([]Brief, error) {
	ids, err := r.briefed(ctx, `SELECT max(id) FROM runs WHERE day BETWEEN $1 AND $2 AND `+mayStand+` GROUP BY day`, from.String(), to.String())
	if err != nil {
		return nil, err
	}
	rows, _ := r.pool.Query(ctx, `SELECT brief FROM run_briefs JOIN runs ON id = run_id WHERE id = ANY($1) ORDER BY day`, ids)
	return pgx.CollectRows(rows, pgx.RowTo[Brief])
}

// Pairables gives what the newest day left for a person to pair.
func (r *Runner) Pairables(ctx context.Context) (left Pairables, _ error) {
	ids, err := r.briefed(ctx, `SELECT id FROM runs WHERE finished_at IS NOT NULL ORDER BY day DESC, id DESC LIMIT 1`)
	if err == nil && len(ids) > 0 {
		err = r.pool.QueryRow(ctx, `SELECT pairables FROM run_briefs WHERE run_id = $1`, ids[0]).Scan(&left)
	}
	return left, err
}
