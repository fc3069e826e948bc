// Package accounts remembers which accounts the books know, so that none drops out of the configuration unnoticed.
package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

// Account is a merchant account, under its name in the books.
type Account struct {
	Name       string    `json:"name"`
	Kind       string    `json:"kind"`
	MerchantID string    `json:"merchant_id,omitempty"`
	RetiredAt  time.Time `json:"retired_at,omitzero"`
	RetiredBy  string    `json:"retired_by,omitempty"`
	Reason     string    `json:"reason,omitempty"`
}

// ErrChanged means that the configuration would leave an account's payments with no way to refund or reconcile them.
var ErrChanged = errors.New("the configuration does not fit the books")

// List gives every account that the books know, by name.
func List(ctx context.Context, tx pgx.Tx) ([]Account, error) {
	rows, _ := tx.Query(ctx, `SELECT name, kind, merchant_id, retired_at, retired_by, reason FROM accounts ORDER BY name`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (a Account, err error) {
		err = row.Scan(&a.Name, &a.Kind, &a.MerchantID, (*zeronull.Timestamptz)(&a.RetiredAt), &a.RetiredBy, &a.Reason)
		return a, err
	})
}

// Check returns ErrChanged if an account that has traded is no longer configured, or is now another merchant's.
func Check(ctx context.Context, tx pgx.Tx, configured []Account) error {
	known, err := List(ctx, tx)
	if err != nil {
		return err
	}
	var faults []error
	for _, old := range known {
		i := slices.IndexFunc(configured, func(a Account) bool { return a.Name == old.Name })
		gone := i < 0
		if gone && !old.RetiredAt.IsZero() || !gone && old.isSameMerchant(configured[i]) {
			continue
		}
		// Attempts under a mistyped merchant id must not stop its correction.
		var traded bool
		err := tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM payments WHERE account = $1)
			    OR $2 AND EXISTS (SELECT FROM attempts WHERE due_at IS NOT NULL AND account = $1)`, old.Name, gone).Scan(&traded)
		switch {
		case err != nil:
			return err
		case traded && gone:
			faults = append(faults, fmt.Errorf("the account %[1]s has traded and is not in the configuration; if you renamed it, add "+
				"formerly = %[1]q to its table; if it is closed, run `reconctl accounts retire %[1]s`", old.Name))
		case traded:
			faults = append(faults, fmt.Errorf("the account %s has traded as %s merchant %q, and is now %s merchant %q; give the new "+
				"merchant a name of its own, or a new database if the old one was a sandbox", old.Name, old.Kind, old.MerchantID, configured[i].Kind, configured[i].MerchantID))
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("%w: %w", ErrChanged, errors.Join(faults...))
	}
	return nil
}

// isSameMerchant gives the benefit of the doubt where the books do not say.
func (a Account) isSameMerchant(now Account) bool {
	return (a.Kind == "" || a.Kind == now.Kind) && (a.MerchantID == "" || a.MerchantID == now.MerchantID)
}

// Enrol checks the configured accounts and records them. A retired one among them is in use again.
func Enrol(ctx context.Context, tx pgx.Tx, configured []Account) error {
	if _, err := tx.Exec(ctx, `LOCK TABLE accounts IN EXCLUSIVE MODE`); err != nil {
		return err
	}
	if err := Check(ctx, tx, configured); err != nil {
		return err
	}
	statements := &pgx.Batch{}
	statements.Queue(`DELETE FROM accounts WHERE retired_at IS NULL`) // those that do not come back never traded
	for _, a := range configured {
		statements.Queue(`DELETE FROM accounts WHERE name = $1`, a.Name)
		statements.Queue(`INSERT INTO accounts (name, kind, merchant_id) VALUES ($1, $2, $3)`, a.Name, a.Kind, a.MerchantID)
	}
	return tx.SendBatch(ctx, statements).Close()
}
