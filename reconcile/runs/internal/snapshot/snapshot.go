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

	orders  reconcile.OrderBatch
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
	return connect(ctx, r.Tx.Conn().Config(), `SET TRANSACTION SNAPSHOT '`+name+`';`)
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
// and those with a refund that was unfinished then and still is.
func (r *Reader) Changed(ctx context.Context, from, to time.Time, ids *IDs) error {
	var previous []byte
	return r.each(ctx, `
		SELECT order_id FROM order_history WHERE at >= $1 AND at < $2
		UNION ALL SELECT order_id FROM stock_flow WHERE at >= $1 AND at < $2
		UNION ALL SELECT order_id FROM payments WHERE status <> 'KEPT' AND recorded_at >= $1 AND recorded_at < $2
		UNION ALL SELECT order_id FROM refunds WHERE finished_at >= $1 AND finished_at < $2
		UNION ALL SELECT order_id FROM refunds WHERE due_at IS NOT NULL AND created_at < $2`,
		[]any{from, to}, func(row cells) {
			if !bytes.Equal(row[0], previous) { // an order's rows often come together
				ids.Add(row.text(0))
				previous = append(previous[:0], row[0]...)
			}
		})
}

// HasTrades reports whether the books know of a payment or refund that a channel would bill from one time up to another.
// Refunds that began earlier and ended then are given apart, since the channel may have billed them before.
func HasTrades(ctx context.Context, pool *pgxpool.Pool, account string, from, to time.Time) (traded bool, straddling []string, err error) {
	// A payment bears the channel's own time. A refund does not, so it must have begun and ended in the day.
	err = pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM order_history h JOIN payments p USING (order_id)
		               WHERE h.at >= $2::timestamptz - interval '1 hour' AND h.to_status = 'PAID' AND p.account = $1 AND p.paid_at >= $2 AND p.paid_at < $3)
		    OR EXISTS (SELECT FROM payments WHERE status <> 'KEPT' AND account = $1 AND paid_at >= $2 AND paid_at < $3)
		    OR EXISTS (SELECT FROM refunds WHERE account = $1 AND status = 'SUCCEEDED' AND finished_at < $3 AND finished_at >= $2 AND created_at >= $2),
		       ARRAY(SELECT id FROM refunds WHERE account = $1 AND status = 'SUCCEEDED' AND finished_at < $3 AND finished_at >= $2 AND created_at < $2)`,
		account, from, to).Scan(&traded, &straddling)
	return traded, straddling, err
}
