package runs_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/wiring"
	"github.com/reconctl/reconctl/internal/testkit/localmariadb"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

const plainOrders = "CREATE TABLE orders (order_id varchar(32), status varchar(16), channel varchar(16), amount decimal(12, 2), " +
	"paid_at timestamp NULL, created_at timestamp NULL, transaction_id varchar(32))"

func plainQuery(b *config.Books) {
	b.Orders = "SELECT * FROM orders WHERE created_at >= :from AND created_at < :to AND status <> ':to'; \n"
}

func TestOrdersThatABillNamesAreAskedForByID(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db shopDatabase) {
		s := newOutsideShop(t, first, onlyWeChat, db.source(plainQuery))
		db.exec(strings.ReplaceAll(plainOrders, "timestamp", strings.TrimSuffix(db.timeType, "tz")), `INSERT INTO orders VALUES
			('ORDER0', 'PAID', 'wechat', 10, '2026-03-14 10:00:00', '2026-03-14 09:59:00', NULL),
			('ORDER1', 'INIT', 'wechat', 10, NULL, '2026-02-01 09:00:00', NULL),
			('OUR,"OWN"', 'PAID', 'wechat', 10, '2026-03-14 10:00:00', '2026-02-01 09:00:00', '4200000000202603141234567892'),
			('WHOLESALE77', 'PAID', 'bank', 300, '2026-03-14 10:00:00', '2026-02-01 09:00:00', NULL),
			('NOT_NAMED', 'PAID', 'wechat', 10, '2026-02-01 09:00:00', '2026-02-01 09:00:00', NULL)`)
		s.jump(first+1, "09:00")
		st.Must(s.upload("name=bank.csv", []byte("交易时间,借方金额,贷方金额,余额,摘要\n2026-03-14 11:00:00,,300.00,300.00,货款wholesale77\n")))(t)
		s.importPayments(3)
		s.expect(first, "finished v1 [bank wechat] [CALLBACK_LOST ORDER1]")
		st.Equal(t, "orders", s.run(first).Result.Counts.Orders, 4)

		s.start(first)
		st.Equal(t, "passes and exports, with the same rows", []int{s.count("runs"), s.count("exports")}, []int{1, 1})
		db.exec(`UPDATE orders SET status = 'PAID', paid_at = '2026-03-14 10:00:00' WHERE order_id = 'ORDER1'`,
			`INSERT INTO orders VALUES ('NEXTDAY', 'INIT', 'wechat', 10, NULL, '2026-03-15 09:00:00', NULL)`)
		s.jump(first+2, "09:00")
		st.Must(s.upload("no_trades=true&account=wechat&date=2026-03-15", nil))(t)
		s.Work()
		s.expectTickets("CALLBACK_LOST ORDER1 closed")
	})
}

func TestFourTablesAreReadFromADatabase(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db shopDatabase) {
		mornings, faults := generate(t, fixtures.Options{Seed: 2, Days: 1, Orders: 200, Faults: fixtures.AllFaults})
		const ofTheDay = "(paid_at >= :from AND paid_at < :to OR created_at >= :from AND created_at < :to)"
		s := newOutsideShop(t, first, db.source(func(b *config.Books) {
			b.Orders = "SELECT * FROM orders WHERE " + ofTheDay
			b.Items = "SELECT items.* FROM items JOIN orders USING (order_id) WHERE " + ofTheDay
			b.Stock = "SELECT stock.* FROM stock LEFT JOIN orders USING (order_id) WHERE " + ofTheDay + " OR at >= :from AND at < :to"
			b.Refunds = "SELECT * FROM refunds WHERE refunded_at >= :from OR refunded_at IS NULL"
		}))
		s.live(&db, mornings)
		s.expectOneTicketEach(faults)
	})
}

func TestASourceThatFailsLeavesTheDayWaiting(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db shopDatabase) {
		s := newOutsideShop(t, first, onlyWeChat, db.source(plainQuery))
		waits := func(why string) {
			t.Helper()
			s.expect(first, "waiting v1 [] []")
			contains(t, s.run(first).Day.Unfetched[0].Problem, why)
			s.expectTickets()
		}
		s.jump(first+1, "09:00")
		s.importPayments(1)
		waits("the query of orders: ")
		db.exec(strings.ReplaceAll(plainOrders, "timestamp", strings.TrimSuffix(db.timeType, "tz")))
		s.Pass(5 * time.Minute)
		waits("gave no rows")
		db.exec(`INSERT INTO orders VALUES ('ORDER0', 'perhaps', 'wechat', 10, '2026-03-14 10:00:00', '2026-03-14 09:59:00', NULL)`)
		s.Pass(5 * time.Minute)
		waits(`"perhaps"`)
		db.exec(`UPDATE orders SET status = 'PAID'`)
		s.Pass(5 * time.Minute)
		s.expect(first, "finished v1 [wechat] []")

		db.exec(`DROP TABLE orders`)
		s.start(first)
		s.expect(first, "waiting v1 [wechat] []")
		must(t, s.importOrders(first, paidRow(0)))
		s.expect(first, "finished v2 [wechat] []")
	})
}

func TestQueriesCannotWriteOrRunLongAndNoErrorHoldsThePassword(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db shopDatabase) {
		db.exec(plainOrders, `INSERT INTO orders VALUES ('ORDER0', 'INIT', 'wechat', 10, NULL, '2026-03-14 09:59:00', NULL)`)
		sleep := map[string]string{"datetime": "sleep(60) = 0", "timestamptz": "pg_sleep(60) IS NOT NULL"}[db.timeType]
		scheme, _, _ := strings.Cut(db.url, ":")
		nowhere := fmt.Sprintf("%s://reader:%s@/shop?%s=%s", scheme, localmariadb.Password, map[string]string{"mysql": "socket", "postgres": "host"}[scheme], t.TempDir())
		for want, change := range map[string]func(*config.Books){
			"read": func(b *config.Books) { b.Orders = "DELETE FROM orders WHERE created_at >= :from RETURNING *" },
			"longer than the timeout": func(b *config.Books) {
				b.Orders, b.Timeout.Duration = "SELECT * FROM orders WHERE created_at >= :from AND "+sleep, 2*time.Second
			},
			"cannot be reached": func(b *config.Books) { b.URL = config.NewSecret(nowhere) },
			"must be a url":     func(b *config.Books) { b.URL = config.NewSecret(strings.Replace(nowhere, "@", "%zz@", 1)) },
		} {
			s := newOutsideShop(t, first, db.source(func(b *config.Books) { plainQuery(b); change(b) }))
			s.at(first+1, "09:00")
			status := string(st.Must(json.Marshal(s.run(first).Day))(t))
			contains(t, strings.ToLower(s.run(first).Day.Unfetched[0].Problem), want)
			st.Equal(t, status, strings.Contains(status, localmariadb.Password), false)
		}

		try := func(query string) error {
			settings := config.Default()
			db.source(func(b *config.Books) { b.Orders = query })(settings)
			return wiring.OutsideBooks(settings).Try(t.Context(), st.Start.Add(time.Hour).In(beijing))
		}
		must(t, try("SELECT * FROM orders WHERE created_at >= :from"))
		contains(t, fmt.Sprint(try("SELECT order_id, status, channel, paid_at FROM orders WHERE created_at >= :from")), "amount")
		contains(t, fmt.Sprint(try("SELECT order_id, 'perhaps' AS status, channel, amount, paid_at FROM orders WHERE created_at >= :from")), "perhaps")
	})
}

func TestAnotherBusinesssTradesKeepNoEmptyDayWaiting(t *testing.T) {
	t.Parallel()
	db := shopDatabases["PostgreSQL"](t)
	db.exec(plainOrders)
	s := newOutsideShop(t, first, db.source(plainQuery), func(c *config.Config) {
		c.Accounts = map[string]config.Account{"wechat": {Kind: config.KindWeChat, IgnorePrefixes: []string{"ORDER"}}}
	})
	s.jump(first+1, "09:00")
	s.importPayments(20)
	s.expect(first, "finished v1 [wechat] []")
}
