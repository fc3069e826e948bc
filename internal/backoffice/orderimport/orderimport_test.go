package orderimport_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/orderimport"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
)

const header = "订单号,会员ID,订单状态,支付方式,订单实付金额,订单余额抵扣,订单已退款金额,支付时间,交易号,商品编码,数量\n"

type shop struct{ *st.World }

func newShop(t *testing.T) shop {
	t.Parallel()
	s := shop{st.New(t, func(c *config.Config) { c.Accounts["wallet"] = config.Account{Kind: config.KindWallet} })}
	s.Restock(st.SKU, 10)
	return s
}

// paidBefore is a payment that the old system took.
func (s shop) paidBefore(account, id string, amount int64) string {
	capture := st.Must(s.Sandbox.Force(sandbox.Capture{Account: account, OrderID: id, Amount: amount}))(s.T)
	s.Sandbox.TakeNotices()
	return capture.TransactionID
}

func (s shop) file(name, content string) []string {
	path := filepath.Join(s.T.TempDir(), name)
	st.Equal(s.T, "writing", os.WriteFile(path, []byte(content), 0o600), nil)
	return []string{path}
}

func (s shop) take(rows string, adjust ...func(*orderimport.Job)) (orderimport.Receipt, error) {
	job := orderimport.Job{
		Orders: s.file("orders.csv", header+rows), Table: table.Options{Zone: s.Settings.Zone.Location}, ExpiresIn: time.Hour, Author: "li", Now: s.Now,
		Accounts: map[string]string{"wechat": "wechat", "alipay": "alipay", "wallet": "wallet"},
	}
	for _, change := range adjust {
		change(&job)
	}
	return orderimport.Run(s.T.Context(), s.Pool, job)
}

func (s shop) promisesHold() {
	s.T.Helper()
	for _, check := range st.Must(verify.Run(s.T.Context(), s.Pool, s.Now()))(s.T).Checks {
		st.Equal(s.T, check.Name, fmt.Sprint(check.Examples), "[]")
	}
}

func (s shop) orders() int {
	return len(st.Must(s.Machine.Orders(s.T.Context(), fsm.OrderFilter{}, fsm.Paging{Limit: 1000}))(s.T).Rows)
}

func TestImportedOrdersArePaidClosedRefundedAndReconciled(t *testing.T) {
	s := newShop(t)
	both := s.paidBefore("wechat", "BOTH_1", 20_00)
	gateway := st.Must(s.Sandbox.Gateways())(t)["wechat"]
	for _, id := range []string{"OPEN_1", "OPEN_2"} {
		st.Must(gateway.StartPayment(t.Context(), channels.PaymentRequest{OrderID: id, Amount: 9_00, Currency: "CNY", Description: "old"}))(t)
	}
	rows := "BOTH_1,ann,已付款,微信支付,30.00,10.00,,2026-03-14 09:59:00," + both + ",CUP,1\n" +
		"BOTH_1,ann,已付款,微信支付,30.00,10.00,,2026-03-14 09:59:00," + both + ",TEA,2\n" +
		"OLD-1,bo,已付款,支付宝,50.00,,20.00,2026-02-01 09:00:00,2026020122001,CUP,1\n" +
		"OLD-2,bo,已退款,余额支付,8.00,,8.00,2026-02-02 09:00:00,,CUP,1\n" +
		"OPEN_1,bo,待付款,微信支付,9.00,,,,,CUP,1\nOPEN_2,bo,待付款,,9.00,,,,,CUP,1\nOPEN_3,,待付款,,9.00,,,,,CUP,1\nGONE_1,bo,已取消,,9.00,,,,,CUP,1\n"
	want := orderimport.Receipt{Paid: 3, Open: 3, Cancelled: 1, NoUser: 1}
	st.Equal(t, "the dry run", st.Must(s.take(rows, func(j *orderimport.Job) { j.DryRun = true }))(t), want)
	st.Equal(t, "orders after it", s.orders(), 0)
	st.Equal(t, "the import", st.Must(s.take(rows))(t), want)
	st.Equal(t, "a second one", st.Must(s.take(rows))(t), orderimport.Receipt{Unchanged: 6, Cancelled: 1, NoUser: 1})
	st.Equal(t, "events", s.EventTypes(), nil)
	st.Equal(t, "stock", s.Stock(st.SKU), fsm.Levels{Available: 10, Locked: 3, Sold: 3})
	st.Equal(t, "a refunded order", s.Order("OLD-2").Status, fsm.Refunded)
	st.Equal(t, "the time of payment", s.Order("OLD-1").PaidAt.Format(time.DateOnly), "2026-02-01")
	st.Equal(t, "refunding twice", st.Code(s.Refund("OLD-1", "REFUND0", 30_01)), "refund_exceeds_payment")
	s.promisesHold()

	st.Equal(t, "refunding", s.Refund("BOTH_1", "REFUND1", 30_00, fsm.Item{SKU: "TEA", Quantity: 2}), nil)
	st.Must(s.Sandbox.Pay("wechat", "OPEN_1"))(t)
	s.Sandbox.TakeNotices() // it goes to the old system
	checkout := st.Must(s.StartPayment("OPEN_2", api.NewPayment{Account: "wechat"}))(t)
	st.Must(s.Sandbox.Pay("wechat", checkout.Number))(t)
	for _, wait := range []time.Duration{time.Minute, time.Minute, time.Hour, time.Minute} {
		s.Pass(wait)
		s.DeliverNotices()
	}
	for id, status := range map[string]fsm.Status{"BOTH_1": fsm.Refunded, "OPEN_1": fsm.Paid, "OPEN_2": fsm.Paid, "OPEN_3": fsm.Cancelled} {
		st.Equal(t, id, s.Order(id).Status, status)
	}
	st.Equal(t, "ann's wallet", st.Must(s.Ledger.Balances(t.Context(), "ann"))(t)[0].Amount, 10_00)
	st.Equal(t, "bo's wallet", len(st.Must(s.Ledger.Balances(t.Context(), "bo"))(t)), 0)
	s.promisesHold()

	s.Pass(16 * time.Hour)
	s.Pass(8 * time.Hour)
	day := reconcile.DayOf(st.Start.In(s.Settings.Zone.Location))
	result := st.Must(s.Runs.Result(t.Context(), day, day))(t)
	st.Equal(t, "findings", len(result.Findings), 0)
	st.Equal(t, "payments that the night matched", result.Counts.MatchedPayments, 4)
}

func TestALaterExportAddsWhatHasHappenedSince(t *testing.T) {
	s := newShop(t)
	st.Must(s.take("SO_0001,ann,待付款,,50.00,,,,,CUP,1\nSO_0002,ann,已付款,支付宝,50.00,,10.00,2026-03-01 09:00:00,T2,CUP,1\n"))(t)
	later := "SO_0001,ann,已付款,支付宝,50.00,,,2026-03-14 09:59:00,T1,CUP,1\nSO_0002,ann,已付款,支付宝,50.00,,25.00,2026-03-01 09:00:00,T2,CUP,1\n"
	st.Equal(t, "the later import", st.Must(s.take(later))(t), orderimport.Receipt{Paid: 2})
	st.Equal(t, "paid", s.Order("SO_0001").Status, fsm.Paid)
	st.Equal(t, "refunded", s.Order("SO_0002").Refunded, 25_00)

	refunds := s.file("refunds.csv", "refund_id,order_id,amount,status,refunded_at\nR-1,SO_0001,5.00,SUCCEEDED,2026-03-14 09:59:30\nR-2,SO_0001,9.00,FAILED,\n"+
		"R-3,SO_0002,25.00,SUCCEEDED,2026-03-02 09:00:00\n")
	_, err := s.take(later, func(j *orderimport.Job) { j.Refunds = refunds })
	if err == nil || !strings.Contains(err.Error(), "order SO_0002: its refunds were imported as one sum") {
		t.Errorf("the same refunds again, from a table: %v", err)
	}
	refunds = s.file("refunds.csv", "refund_id,order_id,amount,status,refunded_at\nR-1,SO_0001,5.00,SUCCEEDED,2026-03-14 09:59:30\nR-2,SO_0001,9.00,FAILED,\n")
	st.Equal(t, "with a table", st.Must(s.take(later, func(j *orderimport.Job) { j.Refunds = refunds }))(t), orderimport.Receipt{Paid: 1, Unchanged: 1})
	st.Equal(t, "refunded", s.Order("SO_0001").Refunded, 5_00)
	st.Equal(t, "events", s.EventTypes(), nil)
	s.promisesHold()
}

func TestABadRowChangesNothingAndIsNamed(t *testing.T) {
	s := newShop(t)
	s.Place("TAKEN_1")
	var good strings.Builder
	for n := range 600 { // more than one batch
		fmt.Fprintf(&good, "GOOD_%d,ann,已付款,微信支付,1.00,,,2026-03-01 09:00:00,T%[1]d,CUP,1\n", n)
	}
	for want, row := range map[string]string{
		"order BAD_1: transaction_id: is empty":  "BAD_1,ann,已付款,微信支付,1.00,,,2026-03-01 09:00:00,,CUP,1",
		"order BAD_1: was paid on \"paypal\"":    "BAD_1,ann,已付款,PayPal,1.00,,,2026-03-01 09:00:00,X,CUP,1",
		"order BAD_1: was paid from stored":      "BAD_1,,已付款,余额支付,1.00,,,2026-03-01 09:00:00,,CUP,1",
		"order BAD_1: is open and partly paid":   "BAD_1,ann,待付款,微信支付,2.00,1.00,,,,CUP,1",
		"order BAD_1: amount: only 100 of":       "BAD_1,ann,已付款,微信支付,1.00,,2.00,2026-03-01 09:00:00,X,CUP,1",
		"order TAKEN_1: the service has this id": "TAKEN_1,ann,待付款,,1.00,,,,,CUP,1",
		`"one"`:                                  "BAD_1,ann,已付款,微信支付,one,,,2026-03-01 09:00:00,X,CUP,1",
	} {
		if _, err := s.take(good.String() + row + "\n"); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "602") {
			t.Errorf("got %v, want line 602 and %q", err, want)
		}
	}
	st.Equal(t, "orders", s.orders(), 1)
	st.Equal(t, "stock", s.Stock(st.SKU), fsm.Levels{Available: 9, Locked: 1})
}
