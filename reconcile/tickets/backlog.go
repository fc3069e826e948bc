package tickets

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Ages are the least ages, in days, of the groups into which a backlog sorts the open tickets.
var Ages = [...]int{0, 1, 3, 7, 30}

// Backlog counts the tickets that are not closed.
type Backlog struct {
	Open, High, Owned int64 // High and Owned are among Open
	Proposed          int64
	ProposedByOthers  int64
	ByAge             [len(Ages)]int64 // of Open
}

// BacklogOf counts the tickets that are not closed, as one person sees them.
func BacklogOf(ctx context.Context, db Querier, person string, now time.Time) (Backlog, error) {
	args := []any{person}
	for _, days := range Ages[1:] {
		args = append(args, now.AddDate(0, 0, -days))
	}
	rows, _ := db.Query(ctx, `
		SELECT state, severity = 'high', CASE state WHEN 'open' THEN owner <> '' AND lower(owner) = lower($1) ELSE lower(proposer) = lower($1) END,
		       (opened_at < $2)::int + (opened_at < $3)::int + (opened_at < $4)::int + (opened_at < $5)::int, count(*)
		FROM tickets WHERE state <> 'closed' GROUP BY 1, 2, 3, 4`, args...)
	var b Backlog
	var state State
	var high, theirs bool
	var age int
	var count int64
	countIf := func(counter *int64, condition bool) {
		if condition {
			*counter += count
		}
	}
	_, err := pgx.ForEachRow(rows, []any{&state, &high, &theirs, &age, &count}, func() error {
		open := state == Open
		countIf(&b.Open, open)
		countIf(&b.High, open && high)
		countIf(&b.Owned, open && theirs)
		countIf(&b.ByAge[age], open)
		countIf(&b.Proposed, !open)
		countIf(&b.ProposedByOthers, !open && !theirs)
		return nil
	})
	return b, err
}

// UndecidedByDay counts, up to most, the tickets that each of some days first found and that are not closed. The days are dates such as 2026-03-14.
func UndecidedByDay(ctx context.Context, db Querier, days []string, most int) ([]int64, error) {
	rows, _ := db.Query(ctx, `
		SELECT (SELECT count(DISTINCT id) FROM (
			SELECT t.id FROM ticket_findings f JOIN tickets t ON t.id = f.ticket_id WHERE f.first_day = d.day::date AND t.state <> 'closed' LIMIT $2) found)
		FROM unnest($1::text[]) WITH ORDINALITY d (day, place) ORDER BY place`, days, most)
	return pgx.CollectRows(rows, pgx.RowTo[int64])
}
