package periods

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reports/vouchers"
)

// Vouchers is all that the vouchers of some days are written from.
type Vouchers struct {
	Journal vouchers.Journal `json:"journal"`
	Chart   *vouchers.Chart  `json:"chart,omitempty"` // the configured one; for a closed month, as it was then
}

// Vouchers gives those of some days of one month: as they were closed, or else as the runs stand now.
func (c Calendar) Vouchers(ctx context.Context, from, to reconcile.Day) (v Vouchers, _ error) {
	err := c.read(ctx, func(tx pgx.Tx) error {
		closings, err := closings(ctx, tx)
		if err != nil {
			return err
		}
		closing, isClosed := closings[MonthOf(from)]
		if !isClosed {
			v.Chart = c.Chart
			v.Journal, _, err = c.openJournal(ctx, tx, from, to)
			return err
		}
		if err := tx.QueryRow(ctx, `SELECT vouchers FROM period_history WHERE id = $1`, closing.id).Scan(&v); err != nil {
			return err
		}
		v.Journal = v.Journal.Between(from, to)
		return nil
	})
	return v, err
}

type closing struct {
	id          int64
	corrections []int64
}

// closings gives those of the months that are closed now.
func closings(ctx context.Context, tx pgx.Tx) (map[Month]closing, error) {
	rows, _ := tx.Query(ctx, `
		SELECT month, id, corrections FROM period_history closing
		WHERE action = 'closed' AND NOT EXISTS (SELECT FROM period_history WHERE month = closing.month AND id > closing.id AND action = 'reopened')`)
	all := map[Month]closing{}
	var month Month
	var row closing
	_, err := pgx.ForEachRow(rows, []any{&month, &row.id, &row.corrections}, func() error {
		all[month] = closing{row.id, slices.Clone(row.corrections)}
		return nil
	})
	return all, err
}

// openJournal books each day's run, and the late passes over closed days that fall to these days. It gives those passes too.
func (c Calendar) openJournal(ctx context.Context, tx pgx.Tx, from, to reconcile.Day) (_ vouchers.Journal, corrections []int64, _ error) {
	journal := vouchers.Journal{To: to}
	for day := from; day <= min(to, c.today()); day++ {
		switch result, err := runs.AsRun(ctx, tx, day); {
		case err != nil:
			return journal, nil, err
		case result != nil:
			journal.Add(vouchers.Book(result))
		case day < c.today():
			journal.Add(vouchers.Journal{Gaps: []vouchers.Gap{{Missing: vouchers.MissingRun, Days: []reconcile.Day{day}}}})
		}
	}
	closed, err := closings(ctx, tx)
	if err != nil {
		return journal, nil, err
	}
	passes, err := runs.LatePasses(ctx, tx)
	if err != nil {
		return journal, nil, err
	}
	for _, late := range passes {
		on := c.dayToBook(late, closed)
		if on < from || on > to {
			continue
		}
		before, after, err := late.Results(ctx, tx)
		if err != nil {
			return journal, nil, err
		}
		journal.Add(vouchers.Journal{Entries: vouchers.Corrections(late.Day, on, after.Run, vouchers.Book(before).Entries, vouchers.Book(after).Entries)})
		corrections = append(corrections, late.ID)
	}
	journal.To = max(from, min(to, c.today()))
	return journal, corrections, nil
}

// dayToBook gives the day on which the pass finished, or the nearest in the first open month. It is zero if a closed month has booked the pass.
func (c Calendar) dayToBook(late runs.LatePass, closed map[Month]closing) reconcile.Day {
	for other := range maps.Values(closed) {
		if slices.Contains(other.corrections, late.ID) {
			return 0
		}
	}
	month := MonthOf(late.Day)
	for closed[month].id != 0 {
		month = month.Next()
	}
	return min(max(reconcile.DayOf(late.FinishedAt.In(c.Zone)), month.First()), month.Last())
}
