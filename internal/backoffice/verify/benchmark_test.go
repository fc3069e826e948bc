package verify_test

import (
	"testing"
	"time"

	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// BenchmarkMillionOrders has nine orders paid for each that is cancelled, with their history, stock flow and events.
func BenchmarkMillionOrders(b *testing.B) {
	pool := pgtest.Pool(b)
	st.Must(pool.Exec(b.Context(), `
		SET LOCAL session_replication_role = replica;
		INSERT INTO orders (id, user_id, status, version, amount, currency, skus, quantities, sales, created_at, expires_at, channel, account, transaction_id)
		SELECT 'ORDER' || n, 'user' || n, CASE WHEN channel IS NULL THEN 'CANCELLED' ELSE 'PAID' END, 2, 1990, 'CNY', ARRAY['SKU' || n % 1000], '{1}', '{""}',
		       now(), now(), channel, channel, channel || '42000000002026031400' || n
		FROM generate_series(1000000, 1999999) n, LATERAL (SELECT CASE WHEN n % 10 > 0 THEN 'wechat' END AS channel) paid;
		INSERT INTO payments SELECT transaction_id, channel, account, id, amount, currency, 'KEPT', now(), now() FROM orders WHERE status = 'PAID';
		INSERT INTO order_history SELECT id, step.version, now(), was, became, 'trade', 'system'
		FROM orders, LATERAL (VALUES (1, '', 'INIT'), (2, 'INIT', status)) step (version, was, became);
		INSERT INTO stock_flow (order_id, sku, kind, quantity, at)
		SELECT id, skus[1], unnest(ARRAY['RESERVE', CASE status WHEN 'PAID' THEN 'CONFIRM' ELSE 'RELEASE' END]), 1, now() FROM orders;
		INSERT INTO stock (sku, segment, available, sold) SELECT skus[1], 0, count(*) - count(channel), count(channel) FROM orders GROUP BY 1;
		INSERT INTO stock_flow (order_id, sku, kind, quantity, at) SELECT '', sku, 'ADJUST', available + sold, now() FROM stock;
		INSERT INTO events (type, at, order_id, user_id, amount, currency, delivered_at) SELECT status, now(), id, user_id, amount, currency, now() FROM orders`))(b)
	st.Must(pool.Exec(b.Context(), `VACUUM ANALYZE`))(b)
	for b.Loop() {
		if report := st.Must(verify.Run(b.Context(), pool, time.Now()))(b); !report.OK {
			b.Fatal(report.Summary())
		}
	}
}
