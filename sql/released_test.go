package sql_test

import (
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/tickets"
	"github.com/reconctl/reconctl/reports"
	"github.com/reconctl/reconctl/sql"
)

func withWallet(c *config.Config) { c.Accounts["wallet"] = config.Account{Kind: config.KindWallet} }

// upgraded runs a statement on the first release's database, and migrates it. The dump is never made again: every later
// release must open it as it is.
func upgraded(t *testing.T, statement string) *st.World {
	t.Helper()
	t.Parallel()
	ctx, url := t.Context(), pgtest.EmptyURL(t)
	file := st.Must(os.Open("testdata/first-release.sql.gz"))(t)
	defer func() { _ = file.Close() }()
	dump := st.Must(io.ReadAll(st.Must(gzip.NewReader(file))(t)))(t)
	st.Must(pgtest.Connect(t, url).Exec(ctx, string(dump)))(t)
	st.Must(pgtest.Connect(t, url).Exec(ctx, statement))(t)
	st.Equal(t, "migrating", sql.Migrate(ctx, pgtest.Connect(t, url)), nil)

	w := st.On(t, url, withWallet)
	w.Skip(25 * time.Hour) // it was dumped on the morning after its first day
	return w
}

func TestAnOrderThatWasBeingPaidAtTheUpgradeCanBePaidAnotherWay(t *testing.T) {
	w := upgraded(t, `INSERT INTO attempts SELECT id, 'wechat', 'OPEN', created_at, 0, 0, expires_at FROM orders WHERE id = 'IN_SALE' ON CONFLICT DO NOTHING`)
	order := w.Order("IN_SALE")
	gateway := st.Must(w.Sandbox.Gateways())(t)["wechat"]
	st.Must(gateway.StartPayment(t.Context(), channels.PaymentRequest{OrderID: order.OrderID, Amount: order.Amount, Currency: order.Currency}))(t)

	checkout := st.Must(w.StartPayment(order.OrderID, api.NewPayment{Account: "wechat", Method: channels.MethodJSAPI, PayerID: "openid"}))(t)
	_, err := w.Sandbox.Pay("wechat", order.OrderID)
	st.Equal(t, "paying the old code", err, channels.ErrTradeClosed)
	st.Must(w.Sandbox.Pay("wechat", checkout.Number))(t)
	w.DeliverNotices()
	st.Equal(t, "status", w.Order(order.OrderID).Status, fsm.Paid)
	st.Equal(t, "verify", st.Must(verify.Run(t.Context(), w.Pool, w.Now()))(t).OK, true)
}

func TestTheFirstReleasesDatabaseOpensWholeAndGoesOnWorking(t *testing.T) {
	ctx, w := t.Context(), upgraded(t, `SELECT`)
	for id, status := range map[string]fsm.Status{"IN_SALE": fsm.Init, "PAID_1": fsm.Paid, "WALLET_1": fsm.Paid, "LATE_1": fsm.Cancelled, "REFUNDED_1": fsm.Refunded} {
		st.Equal(t, id, w.Order(id).Status, status)
	}
	st.Equal(t, "the late payment", w.Order("LATE_1").Payments[0].Status, fsm.PaymentReturned)
	st.Equal(t, "the unsent refund", w.Order("PAID_1").Refunds[0].Status, fsm.RefundPending)
	st.Equal(t, "stock", w.Stock(st.SKU), fsm.Levels{Available: 18, Sold: 2})
	var traded string
	st.Equal(t, "reading the accounts", w.Pool.QueryRow(ctx, `SELECT string_agg(name, ' ' ORDER BY name) FROM accounts WHERE kind = name`).Scan(&traded), nil)
	st.Equal(t, "accounts that have traded", traded, "alipay wallet wechat")
	st.Equal(t, "events", len(w.EventTypes()), 8)
	st.Equal(t, "the wallet", st.Must(api.Get[api.Wallet](ctx, w.Shop, "/v1/wallets/buyer"))(t).Balances[0].Amount, 5000-st.Price)
	open := st.Must(tickets.List(ctx, w.Pool, tickets.Filter{}))(t)
	st.Equal(t, "open tickets", len(open), 1)
	st.Equal(t, "the ticket's order", open[0].OrderID, "STRAY_1")
	day := reconcile.DayOf(st.Start)
	st.Equal(t, "the run's finding", st.Must(w.Runs.Result(ctx, day, day))(t).Findings[0].Kind, reconcile.OrderMissing)
	var orders strings.Builder
	st.Equal(t, "exporting its batches", w.Files.Export(ctx, day, reports.CSV, func(name string, fill func(io.Writer) error) error {
		if name == "orders.csv" {
			return fill(&orders)
		}
		return fill(io.Discard)
	}), nil)
	st.Equal(t, orders.String(), strings.Contains(orders.String(), "\nPAID_1,PAID,"), true)
	st.Equal(t, "verify", st.Must(verify.Run(ctx, w.Pool, w.Now()))(t).OK, true)

	w.Pass(24 * time.Hour)
	st.Equal(t, "the order in the sale expires", w.Stock("POT"), fsm.Levels{Available: 5})
	st.Equal(t, "the next run carries the finding", st.Must(w.Runs.Status(ctx, day+1))(t).Runs[0].Open, 1)
}
