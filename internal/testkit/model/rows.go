package model

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// rows is what the database holds, each table by its key.
type rows struct {
	orders   map[string]orderRow
	payments map[string]paymentRow // those of the channels
	refunds  map[string]refundRow
	stock    map[string]stockRow
	wallets  map[string]walletRow
	ticketed map[string]keyed // the transaction and refund ids on open tickets
}

type (
	keyed    struct{ Key string }
	orderRow struct {
		keyed
		UserID, Status, Channel, TransactionID string
		Amount                                 int64
		ExpiredEarly                           bool
	}
	paymentRow struct {
		keyed
		OrderID, Status string
		Amount          int64
	}
	refundRow struct {
		keyed
		OrderID, Channel, TransactionID, Status string
		Amount, ToWallet                        int64
		Automatic                               bool
	}
	stockRow struct {
		keyed
		Available, Locked, Sold int64
	}
	walletRow struct {
		keyed
		Balance int64
	}
)

func (k keyed) key() string { return k.Key }

func readRows(ctx context.Context, pool *pgxpool.Pool) (r rows, err error) {
	err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		return errors.Join(
			readTable(ctx, tx, &r.orders, `
				SELECT id, user_id, status, coalesce(channel, ''), coalesce(transaction_id, ''), amount,
				       id IN (SELECT id FROM orders JOIN order_history ON order_id = id WHERE cause = 'expired' AND at < expires_at)
				FROM orders`),
			readTable(ctx, tx, &r.payments, `SELECT transaction_id, order_id, status, amount FROM payments WHERE channel <> 'wallet'`),
			readTable(ctx, tx, &r.refunds, `SELECT id, order_id, channel, transaction_id, status, amount, to_wallet, automatic FROM refunds`),
			readTable(ctx, tx, &r.stock, `SELECT sku, sum(available), sum(locked), sum(sold) FROM stock GROUP BY sku`),
			readTable(ctx, tx, &r.wallets, `SELECT substr(holder, 6), sum(amount) FROM wallet_balances WHERE holder LIKE 'user:%' GROUP BY holder`),
			readTable(ctx, tx, &r.ticketed, `SELECT unnest(ARRAY[transaction_id, refund_id]) FROM tickets WHERE state <> 'closed'`))
	})
	return r, err
}

func readTable[Row interface{ key() string }](ctx context.Context, tx pgx.Tx, table *map[string]Row, query string) error {
	found, _ := tx.Query(ctx, query)
	list, err := pgx.CollectRows(found, pgx.RowToStructByPos[Row])
	*table = make(map[string]Row, len(list))
	for _, row := range list {
		(*table)[row.key()] = row
	}
	return err
}
