package sandbox_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/internal/base/beijing"
)

var day = time.Date(2026, 3, 14, 0, 0, 0, 0, beijing.Zone)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// trade plays a seeded day with faults, and leaves the clock at noon on the next.
func trade(t *testing.T, keys *sandbox.Keys, seed uint64) (*sandbox.Sandbox, map[string]channels.Gateway) {
	now, dice := day, rand.New(rand.NewPCG(seed, 0))
	box, err := sandbox.New(sandbox.Config{Keys: keys, Now: func() time.Time { return now }, Accounts: []sandbox.Account{
		{Name: "shop", Kind: sandbox.WeChat}, {Name: "kiosk", Kind: sandbox.WeChat}, {Name: "ali", Kind: sandbox.Alipay},
	}})
	check(t, err)
	gateways, err := box.Gateways()
	check(t, err)
	faults := []sandbox.Fault{"", "", "", sandbox.FaultError, sandbox.FaultAnswerLost, sandbox.FaultRefundHangs, sandbox.FaultRefundFails}
	box.SetFaults(func(context.Context, sandbox.Call) sandbox.Fault { return faults[dice.IntN(len(faults))] })
	for i := range 60 {
		now = now.Add(time.Duration(dice.IntN(1200)) * time.Second)
		account, orderID, amount := box.Accounts()[i%3].Name, fmt.Sprintf("ORDER_%03d", i), 2+dice.Int64N(500_00)
		// A call may fail: the books are what counts.
		_, _ = gateways[account].StartPayment(t.Context(), channels.PaymentRequest{OrderID: orderID, Amount: amount, Currency: "CNY", Description: `茶, "绿"`})
		if _, err := box.Pay(account, orderID); err == nil && dice.IntN(2) == 0 {
			_, _ = gateways[account].Refund(t.Context(), channels.RefundRequest{
				RefundID: "R_" + orderID, OrderID: orderID, Amount: amount / 2, PaymentAmount: amount, Currency: "CNY",
			})
		}
	}
	box.SetFaults(nil)
	now = day.Add(36 * time.Hour)
	return box, gateways
}

func TestOneSeedGivesTheSameBooksAndNotices(t *testing.T) {
	keys, err := sandbox.NewKeys(1024)
	check(t, err)
	first, _ := trade(t, keys, 1)
	again, _ := trade(t, keys, 1)
	other, _ := trade(t, keys, 2)
	if !reflect.DeepEqual(first.Books(), again.Books()) || !reflect.DeepEqual(first.TakeNotices(), again.TakeNotices()) {
		t.Error("the same seed gave another day")
	}
	if reflect.DeepEqual(first.Books(), other.Books()) {
		t.Error("another seed gave the same day")
	}
}

func readBill(t *testing.T, gateway channels.Gateway, kind channels.BillKind) (*statements.Summary, error) {
	var content bytes.Buffer
	if err := gateway.FetchBill(t.Context(), channels.BillRequest{Kind: kind, Day: day}, &content); err != nil {
		return nil, err
	}
	file, err := statements.FromBytes("bill", content.Bytes(), statements.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { check(t, file.Close()) }()
	summary, err := file.Read(t.Context(), nil)
	if err != nil {
		return nil, err
	}
	return summary, summary.Err()
}

func TestTheStatementReadersFindTheBooksInTheBills(t *testing.T) {
	keys, err := sandbox.NewKeys(1024)
	check(t, err)
	box, gateways := trade(t, keys, 3)
	for _, account := range box.Accounts() {
		var paid, billedRefunds, debited int64
		for _, capture := range box.Books().Captures {
			if capture.Account == account.Name {
				paid += capture.Amount
			}
		}
		for _, refund := range box.Books().Refunds {
			if refund.Account == account.Name && (account.Kind == sandbox.WeChat || refund.State == channels.RefundSucceeded) {
				billedRefunds += refund.Amount
				if refund.State != channels.RefundRefused {
					debited += refund.Amount
				}
			}
		}
		trades, err := readBill(t, gateways[account.Name], channels.BillTrade)
		check(t, err)
		if total := trades.Totals[0]; total.In.Amount != paid || total.Out.Amount != billedRefunds || trades.Merchants[0] != account.MerchantID {
			t.Errorf("%s: the bill has %+v, and the books %d in and %d out", account.Name, trades, paid, billedRefunds)
		}
		funds, err := readBill(t, gateways[account.Name], channels.BillFunds)
		check(t, err)
		// Each fee is rounded by up to half a fen.
		net, want := funds.Totals[0].In.Amount-funds.Totals[0].Out.Amount, (paid-debited)*994/1000
		if max(net-want, want-net) > trades.Rows() {
			t.Errorf("%s: the balance moved by %d, not about %d", account.Name, net, want)
		}

		for _, fault := range []sandbox.BillFault{{Truncate: true}, {WrongHash: true}} {
			check(t, box.SetBillFault(account.Name, channels.BillRequest{Day: day}, fault))
			if _, err := readBill(t, gateways[account.Name], channels.BillTrade); err == nil {
				t.Errorf("%s: a bill with %+v was read", account.Name, fault)
			}
		}
	}
}
