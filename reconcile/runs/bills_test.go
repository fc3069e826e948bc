package runs_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/formats/billwriter"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

func TestRunningADayAgainChangesNothing(t *testing.T) {
	s := newShop(t, smallPartitions)
	s.sellTwelve()
	s.night(first)
	s.night(first + 1)
	state := func() []int {
		return []int{s.count("runs"), s.count("bills"), s.count("run_batches"), s.count("ticket_history"), s.count("brake_history")}
	}
	before, rows := s.run(first), state()
	s.sent = nil

	s.Pass(time.Minute)
	s.start(first)
	s.start(first + 1)
	st.Equal(t, "the run", s.run(first), before)
	st.Equal(t, "rows", state(), rows)
	s.expectAlerts()
}

func TestACorrectedBillMakesANewVersionAndRerunsTheDaysItsCarryTouches(t *testing.T) {
	s := newShop(t)
	s.Sell("ORDER1", "wechat")
	s.Sell("ORDER2", "wechat")
	s.spoil("wechat", first, without("ORDER1"))
	s.night(first)
	s.night(first + 1)
	s.expect(first, "finished v1 [alipay wechat] [PAYMENT_MISSING ORDER1 FUNDS_UNKNOWN ORDER1]")
	s.sent = nil

	s.spoil("wechat", first, sandbox.BillFault{})
	s.start(first)
	s.expect(first, "finished v2 [alipay wechat] []")
	s.expect(first+1, "finished v2 [alipay wechat] []")
	st.Equal(t, "the old version's findings", s.run(first).Day.Runs[1].Findings, 2)
	st.Equal(t, "open on the next day", len(s.run(first+1).Result.Open), 0)
	s.expectTickets("PAYMENT_MISSING ORDER1 closed", "FUNDS_UNKNOWN ORDER1 closed")
	s.expectAlerts("info: Reconciliation of 2026-03-14, version 2: no new findings")

	// Other bytes with the same lines leave the same carry.
	bill := append(s.download(first), "\r\n"...)
	receipt := st.Must(s.upload("name=../portal.csv", bill))(t)
	s.Work()
	st.Equal(t, "receipt", fmt.Sprint(receipt.Bill.Name, " ", receipt.Bill.Account, receipt.Days), "portal.csv wechat[2026-03-14]")
	st.Equal(t, "hash", receipt.Bill.SHA256, fmt.Sprintf("%x", sha256.Sum256(bill)))
	s.expect(first, "finished v3 [alipay wechat] []")
	s.expect(first+1, "finished v2 [alipay wechat] []")

	st.Equal(t, "imported again", st.Must(s.upload("name=again.csv", bill))(t).Repeated, true)
	s.start(first)
	s.expect(first, "finished v3 [alipay wechat] []")
	s.expectAlerts()
}

func TestABadBillIsRefusedAndFetchedAgain(t *testing.T) {
	yesterdays := sandbox.BillFault{Edit: func(lines []sandbox.BillLine) []sandbox.BillLine {
		lines[0].At = lines[0].At.AddDate(0, 0, -1)
		return lines
	}}
	for name, bad := range map[string]struct {
		account string
		fault   sandbox.BillFault
		problem string
	}{
		"WeChat Pay's is cut short":     {"wechat", sandbox.BillFault{Truncate: true}, "wechat-trade-2026-03-14.csv"},
		"Alipay's is cut short":         {"alipay", sandbox.BillFault{Truncate: true}, "alipay-trade-2026-03-14.zip"},
		"WeChat Pay's fails its hash":   {"wechat", sandbox.BillFault{WrongHash: true}, "SHA-1"},
		"Alipay's fails its checksum":   {"alipay", sandbox.BillFault{WrongHash: true}, "alipay-trade-2026-03-14.zip"},
		"WeChat Pay's is another day's": {"wechat", yesterdays, "is a bill of 2026-03-13, not of 2026-03-14"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.Sell("ORDER1", bad.account)
			s.spoil(bad.account, first, bad.fault)
			s.at(first+1, "10:05")
			run := s.run(first)
			st.Equal(t, "state", run.Day.State, runs.Waiting)
			st.Equal(t, "complete", run.Result.Complete(), false)
			st.Equal(t, run.Day.Unfetched[0].Problem, strings.Contains(run.Day.Unfetched[0].Problem, bad.problem), true)

			s.spoil(bad.account, first, sandbox.BillFault{})
			s.Pass(2 * time.Minute)
			s.expect(first, "finished v1 [alipay wechat] []")
		})
	}
}

func TestAnAbsentBillIsAnEmptyDayOnlyIfTheBooksAgree(t *testing.T) {
	s := newShop(t)
	s.Sell("ORDER1", "alipay")
	s.holdBills("alipay")
	s.night(first)
	s.expect(first, "waiting v1 [wechat] []")

	// The books know nothing of the next day's payment, so its bill is still asked for.
	s.capture("STRAY1", "alipay")
	s.night(first + 1)
	s.expect(first+1, "finished v1 [alipay wechat] []")
	s.holdBills()
	s.Pass(time.Hour)
	st.Equal(t, "once it has come", named(s.run(first+1).Result.Findings), []string{"ORDER_MISSING STRAY1"})
}

func TestARefundOverMidnightIsOwedByTheBillOfOneDay(t *testing.T) {
	for sent, want := range map[string]string{"before": "finished v1 [alipay wechat] []", "after": "waiting v1 [wechat] []"} {
		t.Run("sent "+sent+" midnight", func(t *testing.T) {
			s := newShop(t)
			s.Sell("ORDER1", "alipay")
			s.jump(first, "23:59")
			st.Equal(t, "refund", s.Refund("ORDER1", "REFUND1", 100), nil)
			if sent == "before" {
				s.Sandbox.SetFaults(func(context.Context, sandbox.Call) sandbox.Fault { return sandbox.FaultAnswerLost })
				s.Work()
				s.Sandbox.SetFaults(nil)
			}
			s.Pass(20 * time.Minute)
			s.night(first)
			s.holdBills("alipay")
			s.night(first + 1)
			s.expect(first+1, want)
		})
	}
}

func wechatBill(merchant string, at ...time.Time) []byte {
	var file bytes.Buffer
	bill := billwriter.WeChatTrades(&file, billwriter.Merchant{ID: merchant, AppID: "wx0000000000000001"})
	for i, paid := range at {
		bill.Write(billwriter.Trade{At: paid, OrderID: fmt.Sprint("ORDER", i), TransactionID: fmt.Sprint("420000000020260314123456789", i), Amount: 1000, Fee: 6})
	}
	_ = bill.Close() // a buffer takes everything
	return file.Bytes()
}

func TestAnImportThatCannotBeUsedSaysWhyAndKeepsNothing(t *testing.T) {
	const ours = "1900000001"
	s := newShop(t, func(c *config.Config) { c.Accounts["wechat"] = config.Account{Kind: config.KindWeChat, MchID: ours} })
	s.jump(first+2, "01:00")
	good := wechatBill(ours, st.Start)
	for _, bad := range []struct {
		query   string
		content []byte
		want    string
	}{
		{"", nil, "is empty"},
		{"", good[:len(good)-150], "statement"},
		{"", bytes.Replace(good, []byte("`10.00"), []byte("`11.00"), 1), "11.00"},
		{"date=2026-03-15", good, "not of 2026-03-15"},
		{"date=14/3", good, "date: must be a date"},
		{"", wechatBill("1900000009", st.Start), "merchant 1900000009, and no such account"},
		{"account=wechat", wechatBill("1900000009", st.Start), "the account wechat is merchant " + ours},
		{"account=alipay", good, "the account alipay is at alipay"},
		{"account=shop", good, `no account at a channel is named "shop"`},
		{"account=../x", good, "account: must be"},
		{"", wechatBill(ours, st.Start, st.Start.AddDate(0, 0, 1)), "download each day's own bill"},
		{"", wechatBill(ours, st.Start.AddDate(0, 0, 5)), "has not begun"},
		{"", wechatBill(ours), "give its date"},
		{"no_trades=true&account=wechat", nil, "give its date"},
	} {
		if _, err := s.upload(bad.query, bad.content); err == nil || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("%q: got %v, want %q", bad.query, err, bad.want)
		}
	}
	st.Equal(t, "bills", s.count("bills"), 0)
}

func TestOnlyOperatorsStartRunsAndImport(t *testing.T) {
	s := newShop(t)
	viewer := s.as(staff.View)
	for _, client := range []api.Client{viewer, s.Shop} {
		for _, path := range []string{"/v1/runs", "/v1/statements"} {
			_, err := api.Post[api.None](t.Context(), client, path, api.NewRun{Date: first.String()})
			st.Equal(t, path, st.Code(err), "forbidden")
		}
	}
	for path, want := range map[string]string{"runs": "", "runs/2026-03-14": "run_not_found", "reports/2026-03": "run_not_found", "exports/x": "invalid_field"} {
		_, err := api.Get[api.None](t.Context(), s.Shop, "/v1/"+path)
		st.Equal(t, "the shop at "+path, st.Code(err), "forbidden")
		_, err = api.Get[api.None](t.Context(), viewer, "/v1/"+path)
		st.Equal(t, "a viewer at "+path, st.Code(err), want)
	}
}

func TestPayoutsAreFollowedToAnImportedBankStatement(t *testing.T) {
	s := newShop(t)
	s.Place("ORDER1")
	var funds bytes.Buffer
	bill := billwriter.WeChatFunds(&funds, 300_00)
	bill.Write(billwriter.Movement{Kind: billwriter.Withdrawal, At: st.Start, ID: "1", TransactionID: "PAYOUT0001", Amount: -100_00})
	bill.Write(billwriter.Movement{Kind: billwriter.Withdrawal, At: st.Start.Add(time.Hour), ID: "2", TransactionID: "PAYOUT0002", Amount: -200_00})
	must(t, bill.Close())
	s.jump(first+5, "10:05")
	st.Must(s.upload("name=funds.csv", funds.Bytes()))(t)
	s.Work()
	st.Equal(t, "in transit", s.run(first).Result.Settlements[0].InTransit, 300_00)

	const header = "交易日期,借方发生额,贷方发生额,余额,对方户名,摘要\n20260314,1.00,0,999.00,,手续费\n20260315,0,100.00,1099.00,财付通支付科技有限公司,提现\n"
	receipt := st.Must(s.upload("name=bank.csv", []byte(header+"20260318,1.00,0,1098.00,,手续费\n")))(t)
	s.Work()
	st.Equal(t, "days", len(receipt.Days), 5)
	st.Equal(t, "arrived", s.run(first + 1).Result.Settlements[0].Arrived, 100_00)
	// The payout was on a Saturday, so its third working day is Wednesday.
	st.Equal(t, "findings on Tuesday", len(s.run(first+3).Result.Findings), 0)
	st.Equal(t, "findings", named(s.run(first+4).Result.Findings), []string{string(reconcile.PayoutMissing) + " "})

	st.Must(s.upload("name=bank.csv", []byte(header+"20260316,0,200.00,1299.00,财付通支付科技有限公司,提现\n20260318,1.00,0,1298.00,,手续费\n")))(t)
	s.Work()
	st.Equal(t, "open with the later statement", len(s.run(first+4).Result.Open), 0)
	s.expectTickets("PAYOUT_MISSING  closed")
}

func TestAMissingFundFlowLeavesOnlyTheSettlementUnchecked(t *testing.T) {
	s := newShop(t)
	s.Sell("ORDER1", "wechat")
	must(t, s.Sandbox.SetBillFault("wechat", channels.BillRequest{Kind: channels.BillFunds, Day: first.Start(beijing)}, sandbox.BillFault{Truncate: true}))
	s.night(first)
	s.expect(first, "finished v1 [alipay wechat] []")
	s.at(first+1, "12:00")
	s.expectAlerts("info: Reconciliation of 2026-03-14: no new findings", "warning: Reconciliation of 2026-03-14 has missed its deadline")
}
