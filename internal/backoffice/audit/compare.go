package audit

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// pass is one audit of one subject.
type pass struct {
	subject
	now       time.Time
	full      bool
	after     int64 // the checkpoints hold the flow up to this row
	committed int64 // and will hold it up to this one, below which no row is still to appear
}

// difference is a balance that its flow does not explain.
type difference struct {
	Name, Unit             string
	Opening, Flow, Closing int64
}

// compare checks what has moved, and the suspects as well, and moves the checkpoints on. It is one statement, so
// it sees flow and balances at one instant and holds up no writer. Flow past the committed row counts towards the
// balance now, and towards a checkpoint next time.
func (p pass) compare(ctx context.Context, tx pgx.Tx, suspects []string) ([]difference, error) {
	wanted, prepare := `name = ANY(ARRAY(SELECT name FROM moved UNION SELECT unnest($4::text[])))`, &pgx.Batch{}
	// A table that has grown since it was last analysed would otherwise be scanned in full.
	prepare.Queue(`SELECT set_config('enable_seqscan', $1::bool::text, true), set_config('jit', 'off', true)`, p.full)
	args := []any{p.name, p.after, p.committed, suspects}
	if p.full {
		wanted, args = `true`, args[:3]
		prepare.Queue(`DELETE FROM audit_checkpoints WHERE subject = $1`, p.name)
	}
	if err := tx.SendBatch(ctx, prepare).Close(); err != nil {
		return nil, err
	}
	rows, _ := tx.Query(ctx, `
		WITH moved AS (
			SELECT name, unit, sum(amount) AS amount, sum(amount) FILTER (WHERE id <= $3) AS committed
			FROM (`+p.flow+`) flow WHERE id > $2 GROUP BY name, unit),
		advanced AS (
			INSERT INTO audit_checkpoints AS checkpoint (subject, name, unit, amount) SELECT $1, name, unit, committed FROM moved WHERE committed <> 0
			ON CONFLICT (subject, name, unit) DO UPDATE SET amount = checkpoint.amount + excluded.amount)
		SELECT name, unit, sum(opening)::bigint, sum(flow)::bigint,
		       greatest(least(sum(closing), 4e18), -4e18)::bigint -- so that no typed-in figure can overflow
		FROM (SELECT name, unit, amount, 0, 0 FROM audit_checkpoints WHERE subject = $1 AND `+wanted+`
		      UNION ALL SELECT name, unit, 0, amount, 0 FROM moved
		      UNION ALL SELECT name, unit, 0, 0, amount FROM (`+p.balances+`) balances WHERE `+wanted+`) AS part (name, unit, opening, flow, closing)
		GROUP BY name, unit HAVING sum(opening) + sum(flow) <> sum(closing) ORDER BY name, unit`, args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[difference])
}
