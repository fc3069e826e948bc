// Package brake stops an account's repairs and automatic refunds until a person releases them. A wallet's holder has
// a brake too, which stops what would be taken from that wallet.
package brake

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Stock names the brake on repairs of stock, which belongs to no account. No account can have this name.
const Stock = "@stock"

// holderPrefix starts the name of a wallet's brake, which is its holder's name in the ledger. No account has a colon in its name.
const holderPrefix = "user:"

// IsOnWallet reports whether a brake's name is that of a user's wallet.
func IsOnWallet(name string) bool {
	return len(name) > len(holderPrefix) && strings.HasPrefix(name, holderPrefix)
}

// ReadWallets queues a statement that fills frozen with those of some holders whose brake is on.
func ReadWallets(statements *pgx.Batch, holders []string, frozen *[]string) {
	statements.Queue(`SELECT array_agg(account) FROM brakes WHERE account = ANY($1) AND engaged`, holders).
		QueryRow(func(row pgx.Row) error { return row.Scan(frozen) })
}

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

// Apply records a change, and reports false if the brake was so already.
func Apply(ctx context.Context, tx pgx.Tx, change Change) (bool, error) {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('reconctl.brake'))`); err != nil {
		return false, err
	}
	recorded, err := tx.Exec(ctx, `
		INSERT INTO brake_history (account, engaged, at, author, reason) SELECT $1, $2, $3, $4, $5
		WHERE $2 <> coalesce((SELECT engaged FROM brakes WHERE account = $1), false)`,
		change.Account, change.Engaged, change.At, change.Author, change.Reason)
	return err == nil && recorded.RowsAffected() > 0, err
}

// Status is a brake's last change, if it has had one, and the work that waits for its release.
type Status struct {
	Change
	HeldRefunds int64 `json:"held_refunds"`
	HeldRepairs int64 `json:"held_repairs"`
}

// Statuses gives the brakes of the named accounts, of any other that has had a change, and of the frozen wallets, by name.
func Statuses(ctx context.Context, pool *pgxpool.Pool, accounts []string) ([]Status, error) {
	rows, _ := pool.Query(ctx, `
		SELECT account, coalesce(engaged, false), at, coalesce(author, ''), coalesce(reason, ''),
		       (SELECT count(*) FROM refunds r
		        WHERE engaged AND r.account = b.account AND r.due_at IS NOT NULL AND r.automatic AND r.author = 'system' AND r.sent_at IS NULL),
		       (SELECT count(*) FROM tickets t WHERE engaged AND t.repair_due_at IS NOT NULL AND t.brake = b.account)
		FROM (unnest($1::text[]) AS named (account) FULL JOIN brakes USING (account)) b
		WHERE engaged OR account = ANY($1) OR NOT starts_with(account, $2)
		ORDER BY account COLLATE "C"`, accounts, holderPrefix)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s Status, err error) {
		err = row.Scan(&s.Account, &s.Engaged, (*zeronull.Timestamptz)(&s.At), &s.Author, &s.Reason, &s.HeldRefunds, &s.HeldRepairs)
		s.At = s.At.UTC()
		return s, err
	})
}
