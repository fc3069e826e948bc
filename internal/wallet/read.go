package wallet

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/pg/era"
	"github.com/reconctl/reconctl/internal/pg/watermark"
)

// Balance is an amount in one currency.
type Balance struct {
	Currency string `json:"currency"`
	Amount   int64  `json:"amount"`
}

// Balances gives a user's balance in each currency that the wallet has ever held.
func (l *Ledger) Balances(ctx context.Context, userID string) ([]Balance, error) {
	if err := User(userID).check("user"); err != nil {
		return nil, err
	}
	rows, _ := l.pool.Query(ctx, `SELECT currency, sum(amount)::bigint FROM wallet_balances WHERE holder = $1 GROUP BY 1 ORDER BY 1`, User(userID))
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Balance])
}

// entry is one side of a movement.
type entry struct {
	id int64
	Movement
}

const entryColumns = `id, kind, cause, holder, counterparty, amount, currency, order_id, account, author, reason, at`

func scanEntry(row pgx.CollectableRow) (e entry, err error) {
	err = row.Scan(&e.id, (*string)(&e.Kind), &e.Cause, (*string)(&e.To), (*string)(&e.From), &e.Amount, &e.Currency,
		&e.OrderID, &e.Account, &e.Author, &e.Reason, &e.At)
	if e.Amount < 0 {
		e.From, e.To, e.Amount = e.To, e.From, -e.Amount
	}
	return e, err
}

// Page is a run of one wallet's movements. Its cursor is always given, so a reader that has caught up polls with it.
type Page struct {
	Movements  []Movement
	NextCursor string
	HasMore    bool
}

// Flow gives up to limit of a user's movements after a cursor, oldest first. It stops short of any place that
// an open transaction may still fill, so no movement is skipped.
func (l *Ledger) Flow(ctx context.Context, userID, cursor string, limit int) (Page, error) {
	if err := User(userID).check("user"); err != nil {
		return Page{}, err
	}
	place, err := era.Resume(ctx, l.pool, cursor)
	if err != nil {
		return Page{}, err
	}
	committed, err := watermark.Committed(ctx, l.pool, "wallet_entries", "id")
	if err != nil {
		return Page{}, err
	}
	rows, _ := l.pool.Query(ctx, `
		SELECT `+entryColumns+` FROM wallet_entries WHERE holder = $1 AND holder LIKE 'user:%' AND id > $2 ORDER BY id LIMIT $3`,
		User(userID), place.After, limit+1)
	entries, err := pgx.CollectRows(rows, scanEntry)
	if err != nil {
		return Page{}, err
	}
	var page Page
	for _, e := range entries {
		if page.HasMore = e.id > committed || len(page.Movements) == limit; page.HasMore {
			break
		}
		page.Movements, place.After = append(page.Movements, e.Movement), e.id
	}
	page.NextCursor = place.String()
	return page, nil
}

// Querier is a pool, or the transaction whose snapshot is wanted.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Statement streams an account's payments and refunds from one time up to another, oldest first. It reads the
// entries alone, so it is a witness apart from the orders.
func Statement(ctx context.Context, db Querier, account string, from, to time.Time, each func(Movement) error) error {
	rows, _ := db.Query(ctx, `
		SELECT `+entryColumns+` FROM wallet_entries WHERE at >= $2 AND at < $3 AND account = $1 AND holder = $4 ORDER BY id`,
		account, from, to, Sales)
	defer rows.Close()
	for rows.Next() {
		e, err := scanEntry(rows)
		if err == nil {
			err = each(e.Movement)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}

// Owed gives what all users' wallets held together just before a time, by currency. What is held for unpaid orders is still theirs.
func Owed(ctx context.Context, db Querier, at time.Time) ([]Balance, error) {
	rows, _ := db.Query(ctx, `
		SELECT currency, sum(amount)::bigint FROM (
			SELECT currency, amount FROM wallet_balances WHERE holder LIKE 'user:%' OR holder = $2
			UNION ALL SELECT currency, -amount FROM wallet_entries WHERE at >= $1 AND (starts_with(holder, 'user:') OR holder = $2)) parts
		GROUP BY 1 ORDER BY 1`, at, Held)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Balance])
}
