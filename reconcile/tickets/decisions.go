package tickets

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile/kinds"
)

// Decision is a person's word on a finding.
type Decision struct {
	Key    string       // the finding's
	Action kinds.Action // WriteOff, Pair, or else Accept: any other action has put the finding right
	Reason string
	By     string
	With   []string   // for Pair
	Kind   kinds.Kind // of the finding, as it was last filed
	Amount int64
}

// An approval may give no reason of its own, so a decision is told by the first person who had a hand in it.
const selectDecisions = `
	SELECT f.key, CASE WHEN t.resolution IN ('write_off', 'pair') THEN t.resolution ELSE 'accept' END,
	       regexp_replace(started.note, '^(accept|write_off|pair): ', ''), started.author,
	       CASE t.resolution WHEN 'pair' THEN t.paired_with END, f.kind, f.amount
	FROM tickets t JOIN ticket_findings f ON f.ticket_id = t.id,
	LATERAL (
		SELECT note, author FROM ticket_history
		WHERE ticket_id = t.id AND action IN ('proposed', 'resolved', 'approved') AND author <> 'system'
		AND id > (SELECT max(id) FROM ticket_history WHERE ticket_id = t.id AND action IN ('opened', 'updated', 'rejected'))
		ORDER BY id LIMIT 1) started
	WHERE `

// Decisions lists, by key, those of some findings whose tickets a person has closed.
func Decisions(ctx context.Context, db Querier, keys []string) ([]Decision, error) {
	rows, _ := db.Query(ctx, selectDecisions+`f.key = ANY($1) AND t.resolution NOT IN ('', 'settled', 'repaired') ORDER BY f.key`,
		pgx.QueryExecModeCacheDescribe, keys)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Decision])
}

// Pairs lists, by key, the findings that were paired since a time.
func Pairs(ctx context.Context, db Querier, since time.Time) ([]Decision, error) {
	rows, _ := db.Query(ctx, selectDecisions+`t.resolution = 'pair' AND t.closed_at >= $1 ORDER BY f.key`, since)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Decision])
}

// Reopened gives, in order, the keys of the findings whose tickets a person once closed, and that are not closed now.
func Reopened(ctx context.Context, db Querier) ([]string, error) {
	rows, _ := db.Query(ctx, `
		SELECT key FROM ticket_findings WHERE ticket_id IN (
			SELECT id FROM tickets WHERE state <> 'closed' AND id IN (SELECT ticket_id FROM ticket_history WHERE action IN ('resolved', 'approved')))
		ORDER BY key`)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
