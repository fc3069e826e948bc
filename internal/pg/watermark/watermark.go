// Package watermark tells how far an append-only table can be read in id order with no row still to appear.
package watermark

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Writers commit in milliseconds, so one that outlasts these polls is stuck.
const (
	pollInterval = 5 * time.Millisecond
	maxPolls     = 200
)

// Committed gives an id of the table's identity column at or below which every row is committed or gone for
// good, or 0 if a writer is stuck. Ids are drawn before their commits, and commits come in any order. But an
// INSERT locks its table before it draws an id, so it is enough to outwait those who hold that lock now.
// This delays no writer, and unlike transaction ids it survives a dump and restore.
func Committed(ctx context.Context, pool *pgxpool.Pool, table, column string) (int64, error) {
	var last int64
	err := pool.QueryRow(ctx, `SELECT coalesce(pg_sequence_last_value(pg_get_serial_sequence($1, $2)), 0)`, table, column).Scan(&last)
	if err != nil {
		return 0, err
	}
	var writers []string
	for range maxPolls {
		err := pool.QueryRow(ctx, `
			SELECT array_agg(virtualtransaction) FROM pg_locks
			WHERE relation = $1::text::regclass AND mode = 'RowExclusiveLock'
			  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
			  AND ($2::text[] IS NULL OR virtualtransaction = ANY($2))`, table, writers).Scan(&writers)
		if err != nil {
			return 0, err
		}
		if len(writers) == 0 {
			return last, nil
		}
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return 0, nil
}
