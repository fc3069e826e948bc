package wallet

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// HasTopUp reports whether a top-up with an id has been credited, and not reversed.
func HasTopUp(ctx context.Context, db Querier, id string) (bool, error) {
	rows, _ := db.Query(ctx, `
		SELECT EXISTS (SELECT FROM wallet_entries WHERE cause = $1 AND kind = 'top_up')
		   AND NOT EXISTS (SELECT FROM wallet_entries WHERE cause = $2 AND kind = 'reversal')`, id, Movement{Kind: TopUp, Cause: id}.Name())
	return pgx.CollectOneRow(rows, pgx.RowTo[bool])
}
