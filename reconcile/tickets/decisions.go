package tickets

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/reconcile/kinds"
)

// Decision is a person's word that a finding may stay as it is.
type Decision struct {
	Key    string       // the finding's
	Action kinds.Action // kinds.WriteOff, or kinds.Accept for any other resolution
	Reason string
	By     string
	Kind   kinds.Kind // of the finding, as it was last filed
	Amount int64
	At     time.Time
}

// Decisions lists, by key, the findings whose tickets a person has closed, and that have not opened again.
func Decisions(ctx context.Context, db Querier) ([]Decision, error) {
	// An approval may give no reason of its own, so the reason is the one that the decision started with.
	rows, _ := db.Query(ctx, `
		SELECT f.key, CASE t.resolution WHEN $2 THEN $2 ELSE $1 END, substr(started.note, length(t.resolution) + 3), started.author, f.kind, f.amount, t.closed_at
		FROM tickets t JOIN ticket_findings f ON f.ticket_id = t.id,
		LATERAL (SELECT note, author FROM ticket_history WHERE ticket_id = t.id AND action IN ('resolved', 'proposed') ORDER BY id DESC LIMIT 1) started
		WHERE t.resolution NOT IN ('', 'settled', 'repaired') ORDER BY f.key`, kinds.Accept, kinds.WriteOff)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Decision])
}
