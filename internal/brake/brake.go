// Package brake stops an account's repairs and automatic refunds until a person releases them.
package brake

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Stock names the brake on repairs of stock, which belongs to no account. No account can have this name.
const Stock = "@stock"

// Change is the setting or release of an account's brake.
type Change struct {
	Account string    `json:"account"`
	Engaged bool      `json:"engaged"`
	At      time.Time `json:"at,omitzero"`
	Author  string    `json:"author,omitempty"`
	Reason  string    `json:"reason,omitempty"`
}

// Read queues the statements that fill engaged with the accounts whose brake is on. The brakes cannot change
// until the transaction ends, so what it lets through was let through before any brake that it did not see.
// Call it before locking anything else.
func Read(statements *pgx.Batch, engaged *[]string) {
	statements.Queue(`SELECT pg_advisory_xact_lock_shared(hashtext('reconctl.brake'))`)
	statements.Queue(`SELECT array_agg(account) FROM brakes WHERE engaged`).QueryRow(func(row pgx.Row) error { return row.Scan(engaged) })
}

// Apply records a change, and reports false if the brake was so already. A release makes the held refunds due.
func Apply(ctx context.Context, tx pgx.Tx, change Change) (bool, error) {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('reconctl.brake'))`); err != nil {
		return false, err
	}
	recorded, err := tx.Exec(ctx, `
		INSERT INTO brake_history (account, engaged, at, author, reason) SELECT $1, $2, $3, $4, $5
		WHERE $2 <> coalesce((SELECT engaged FROM brakes WHERE account = $1), false)`,
		change.Account, change.Engaged, change.At, change.Author, change.Reason)
	if err != nil || recorded.RowsAffected() == 0 {
		return false, err
	}
	if !change.Engaged {
		_, err = tx.Exec(ctx, `
			UPDATE refunds SET due_at = $2
			WHERE id IN (SELECT id FROM refunds WHERE account = $1 AND automatic AND due_at > $2 FOR NO KEY UPDATE SKIP LOCKED)`,
			change.Account, change.At)
	}
	return true, err
}

// Status is a brake's last change, if it has had one, and the work that waits for its release.
type Status struct {
	Change
	HeldRefunds int64 `json:"held_refunds"`
	HeldRepairs int64 `json:"held_repairs"`
}

// Statuses gives the brakes of the named accounts, and of any other that has had a change, by name.
func Statuses(ctx context.Context, pool *pgxpool.Pool, accounts []string) ([]Status, error) {
	rows, _ := pool.Query(ctx, `
		SELECT account, coalesce(engaged, false), at, coalesce(author, ''), coalesce(reason, ''),
		       (SELECT count(*) FROM refunds r
		        WHERE engaged AND r.account = b.account AND r.due_at IS NOT NULL AND r.automatic AND r.author = 'system' AND r.sent_at IS NULL),
		       (SELECT count(*) FROM tickets t WHERE engaged AND t.repair_due_at IS NOT NULL AND t.brake = b.account)
		FROM (unnest($1::text[]) AS named (account) FULL JOIN brakes USING (account)) b
		ORDER BY account COLLATE "C"`, accounts)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s Status, err error) {
		err = row.Scan(&s.Account, &s.Engaged, (*zeronull.Timestamptz)(&s.At), &s.Author, &s.Reason, &s.HeldRefunds, &s.HeldRepairs)
		s.At = s.At.UTC()
		return s, err
	})
}
