// Package snapshot reads the service's books as they stood at one instant, into Arrow records.
package snapshot

import (
	"bytes"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/reconcile"
)

// Reader is a connection in a REPEATABLE READ transaction. It is not one of the pool's, which stay free for callbacks.
type Reader struct {
	Tx pgx.Tx
	// Digest changes with any row that was read, whatever their order.
	Digest uint64
	// Transfers says that an order which was read was paid by bank transfer.
	Transfers bool
	// BilledOn gives the account whose bill has a line for an id that no order has, or "". It may be nil.
	BilledOn func(id string) (account string, err error)

	orders  reconcile.OrderBatch
	topUps  reconcile.OrderBatch
	items   reconcile.ItemBatch
	refunds reconcile.RefundBatch
	flows   reconcile.FlowBatch
}

// Open takes a new snapshot.
func Open(ctx context.Context, pool *pgxpool.Pool) (*Reader, error) {
	return connect(ctx, pool.Config().ConnConfig, "")
}

// Clone opens another reader of the same snapshot.
func (r *Reader) Clone(ctx context.Context) (*Reader, error) {
	var name string
	if err := r.Tx.QueryRow(ctx, `SELECT pg_export_snapshot()`).Scan(&name); err != nil {
		return nil, err
	}
	clone, err := connect(ctx, r.Tx.Conn().Config(), `SET TRANSACTION SNAPSHOT '`+name+`';`)
	if err == nil {
		clone.BilledOn = r.BilledOn
	}
	return clone, err
}

func connect(ctx context.Context, config *pgx.ConnConfig, adopt string) (*Reader, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	// Every query here has an index. Without statistics, as after a restore, the planner would scan a table for each batch.
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;` + adopt + `
		SET LOCAL enable_seqscan = off; SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL jit = off;
		SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '10min'`})
	if err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	return &Reader{Tx: tx}, nil
}

// Close ends the transaction, which wrote nothing.
func (r *Reader) Close(ctx context.Context) { _ = r.Tx.Conn().Close(ctx) }

// Changed adds the orders whose state, stock, payments or refunds changed from one time up to another,
// those with a refund that was unfinished then and still is, and the top-ups that name the account that took their money.
func (r *Reader) Changed(ctx context.Context, from, to time.Time, ids *IDs) error {
	var previous []byte
	return r.each(ctx, `
		SELECT order_id FROM order_history WHERE at >= $1 AND at < $2
		UNION ALL SELECT order_id FROM stock_flow WHERE at >= $1 AND at < $2
		UNION ALL SELECT order_id FROM payments WHERE status <> 'KEPT' AND recorded_at >= $1 AND recorded_at < $2
		UNION ALL SELECT order_id FROM refunds WHERE finished_at >= $1 AND finished_at < $2
		UNION ALL SELECT order_id FROM refunds WHERE due_at IS NOT NULL AND created_at < $2
		UNION ALL SELECT cause FROM wallet_entries WHERE at >= $1 AND at < $2 AND kind = 'top_up' AND account <> ''`,
		[]any{from, to}, func(row cells) {
			if !bytes.Equal(row[0], previous) { // an order's rows often come together
				ids.Add(row.text(0))
				previous = append(previous[:0], row[0]...)
			}
		})
}

// Trades is what the books know of that a channel would bill in some time.
type Trades struct {
	Any bool
	// Straddling are the refunds that began earlier, the first of them at Since, and ended then. The channel may have billed them before.
	Straddling []string
	Since      time.Time
}

// TradesOf looks at an account from one time up to another.
func TradesOf(ctx context.Context, pool *pgxpool.Pool, account string, from, to time.Time) (t Trades, err error) {
	// A payment bears the channel's own time. A refund does not, so it must have begun and ended in the day, and a top-up
	// must be well inside it. A refund that a person ended or recorded says nothing of that day's bill.
	err = pool.QueryRow(ctx, `
		WITH ended AS (
			SELECT id, created_at FROM refunds WHERE account = $1 AND status = 'SUCCEEDED' AND ending = '' AND finished_at >= $2 AND finished_at < $3)
		SELECT EXISTS (SELECT FROM order_history h JOIN payments p USING (order_id)
		               WHERE h.at >= $2::timestamptz - interval '1 hour' AND h.to_status = 'PAID' AND p.account = $1 AND p.paid_at >= $2 AND p.paid_at < $3)
		    OR EXISTS (SELECT FROM payments WHERE status <> 'KEPT' AND account = $1 AND paid_at >= $2 AND paid_at < $3)
		    OR EXISTS (SELECT FROM wallet_entries WHERE kind = 'top_up' AND account = $1 AND at >= $2::timestamptz + interval '1 hour' AND at < $3)
		    OR EXISTS (SELECT FROM ended WHERE created_at >= $2),
		       ARRAY(SELECT id FROM ended WHERE created_at < $2), (SELECT least(min(created_at), $2) FROM ended)`,
		account, from, to).Scan(&t.Any, &t.Straddling, &t.Since)
	return t, err
}
