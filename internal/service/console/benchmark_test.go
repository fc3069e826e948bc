package console_test

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

var (
	ticketCount = flag.Int("tickets", 200_000, "how many tickets BenchmarkPages has")
	orderCount  = flag.Int("orders", 1_000_000, "how many orders BenchmarkPages has")
)

// fillOrders and fillTickets add rows beside those of a real month. Nine tickets in ten are open, which is the worst for every count.
const (
	fillOrders = `
		WITH placed AS (
			INSERT INTO orders (id, user_id, amount, currency, skus, quantities, sales, created_at, expires_at)
			SELECT 'B' || lpad(n::text, 9, '0'), 'buyer', 1990, 'CNY', '{CUP}', '{1}', '{""}', $2, $2 FROM generate_series(1, $1) n RETURNING id)
		INSERT INTO payments (transaction_id, channel, account, order_id, amount, currency, status, paid_at, recorded_at)
		SELECT 'T' || id, 'wechat', 'wechat', id, 1990, 'CNY', 'KEPT', $2, $2 FROM placed`
	fillTickets = `
		WITH made AS (
			INSERT INTO tickets (cause, kind, severity, state, account, order_id, transaction_id, amount, currency, evidence, owner, resolution, proposal, proposer, opened_at, closed_at)
			SELECT 'finding/' || n, (ARRAY['PAYMENT_MISSING', 'ORDER_MISSING', 'FEE_MISMATCH'])[n % 3 + 1], (ARRAY['high', 'high', 'low'])[n % 3 + 1],
			       CASE n % 20 WHEN 0 THEN 'closed' WHEN 1 THEN 'proposed' ELSE 'open' END, 'wechat', 'B' || lpad(n::text, 9, '0'), 'TB' || lpad(n::text, 9, '0'),
			       n::bigint * 7919 % 100000, 'CNY', t.evidence, CASE n % 7 WHEN 0 THEN 'olga' ELSE '' END, CASE n % 20 WHEN 0 THEN 'accept' ELSE '' END,
			       CASE n % 20 WHEN 1 THEN 'accept' ELSE '' END, CASE n % 20 WHEN 1 THEN 'olga' ELSE '' END,
			       $2::timestamptz - ($1 - n) * 30 / $1 * interval '1 day', CASE n % 20 WHEN 0 THEN $2::timestamptz END
			FROM generate_series(1, $1::integer) n, (SELECT evidence FROM tickets LIMIT 1) t RETURNING *),
		noted AS (INSERT INTO ticket_history (ticket_id, at, author, action, note) SELECT id, opened_at, 'system', 'opened', evidence FROM made)
		INSERT INTO ticket_findings (key, ticket_id, scope, first_day, day, kind, amount, finding)
		SELECT cause, id, 'payments/wechat', opened_at::date - 1, opened_at::date - 1, kind, amount, f.finding FROM made, (SELECT finding FROM ticket_findings LIMIT 1) f`
)

// BenchmarkPages reports each page's 95th percentile over loopback. B/op shows whether its memory grows with the tables.
func BenchmarkPages(b *testing.B) {
	o := newOffice(b)
	o.Restock(st.SKU, 100)
	o.takeUnannounced("SO9001", 500)
	for i := range 30 {
		o.Sell(fmt.Sprint("SO", 1001+i), "wechat")
		o.passTheNight()
	}
	st.Must(o.Pool.Exec(b.Context(), fillOrders, *orderCount, o.Now()))(b)
	st.Must(o.Pool.Exec(b.Context(), fillTickets, *ticketCount, o.Now()))(b)
	st.Must(o.Pool.Exec(b.Context(), `VACUUM ANALYZE`))(b)
	anna := o.callerOf("anna")

	for _, page := range []struct{ name, path string }{
		{"overview", ""},
		{"import", "/import"},
		{"day", "/days/2026-04-12"},
		{"tickets", "/tickets"},
		{"tickets-by-amount", "/tickets?state=all&sort=amount"},
		{"tickets-deep", fmt.Sprint("/tickets?after=", *ticketCount/2)},
		{"tickets-filtered", "/tickets?kind=FEE_MISMATCH&owner=olga"},
		{"tickets-of-a-day", "/tickets?state=all&date=2026-04-01"},
		{"tickets-searched", "/tickets?state=all&q=TB0000001"},
		{"ticket", fmt.Sprint("/tickets/", *ticketCount/2)},
		{"pairing", "/pairing"},
		{"pairing-searched", "/pairing?books=79.19&money=B0000001"},
		{"approvals", "/approvals"},
		{"search", "/search?q=TB000000500"},
	} {
		b.Run(page.name, func(b *testing.B) {
			var took []time.Duration
			b.ReportAllocs()
			for b.Loop() {
				start := time.Now()
				st.Equal(b, "the status", anna.get(page.path).status, http.StatusOK)
				took = append(took, time.Since(start))
			}
			slices.Sort(took)
			b.ReportMetric(float64(took[len(took)*95/100].Microseconds())/1000, "p95-ms")
		})
	}
}
