package accounts

import (
	"context"
	_ "embed"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

//go:embed unfinished.sql
var unfinishedQuery string

// The refusals.
var (
	ErrNotFound   = refusal.New(refusal.NotFound, "account_not_found", "the books have no such account")
	ErrUnfinished = refusal.New(refusal.Conflict, "account_unfinished", "the account has unfinished business")
	ErrRetired    = refusal.New(refusal.Conflict, "account_retired", "the account is retired")
)

// Retirement says that an account is closed for good.
type Retirement struct {
	Account, Author, Reason string
	At                      time.Time // in the business zone
}

// Retire lets servers start without an account, once nothing that it did still needs its keys.
func Retire(ctx context.Context, pool *pgxpool.Pool, r Retirement) error {
	if err := refusal.CheckText("reason", r.Reason, 200); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		retired, err := tx.Exec(ctx, `UPDATE accounts SET retired_at = $2, retired_by = $3, reason = $4 WHERE name = $1 AND retired_at IS NULL`,
			r.Account, r.At, r.Author, r.Reason)
		if err != nil {
			return err
		}
		if retired.RowsAffected() == 0 {
			return ErrNotFound.With("the books have no account %.64q in use; `reconctl accounts list` shows them", r.Account)
		}
		rows, _ := tx.Query(ctx, unfinishedQuery, r.Account, r.At.Location().String())
		unfinished, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if len(unfinished) > 0 {
			return ErrUnfinished.With("%s cannot be retired yet (%s); keep it in the configuration until that is done", r.Account, strings.Join(unfinished, "; "))
		}
		return err
	})
}

// CheckRefund refuses a new refund of an order that was paid on a retired account, since nothing could send it.
func CheckRefund(ctx context.Context, pool *pgxpool.Pool, orderID, refundID string) error {
	if refusal.CheckName("", orderID) != nil || refusal.CheckChannelID("", refundID) != nil {
		return nil //nolint:nilerr // the state machine says what is wrong with these ids
	}
	var account string
	err := pool.QueryRow(ctx, `
		SELECT name FROM accounts WHERE retired_at IS NOT NULL AND name = (SELECT account FROM orders WHERE id = $1)
		AND NOT EXISTS (SELECT FROM refunds WHERE id = $2)`, orderID, refundID).Scan(&account)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return ErrRetired.With("the order was paid on %s, which is retired; repay the buyer in another way, or configure the account again", account)
}
