package reports

import (
	"testing"
	"time"

	"github.com/reconctl/reconctl/reconcile"
)

var (
	noon  = time.Date(2026, 3, 14, 12, 0, 0, 0, time.FixedZone("CST", 8*60*60))
	today = reconcile.DayOf(noon)
)

const sampleTransaction = "4200002500202603140100000046"

// sampleResult has something for every sheet.
func sampleResult() *reconcile.Result {
	evidence := func(status string, amount int64, file string) *reconcile.Evidence {
		return &reconcile.Evidence{
			Account: "wechat", TransactionID: sampleTransaction, Status: status, Amount: amount, Currency: "CNY", Time: noon,
			Source: reconcile.Source{File: file, Row: 7},
		}
	}
	frozen := finding{
		Kind: reconcile.StockNotReleased, Key: "stock", Day: today, OrderID: "0012", SKU: "=SUM(A1)",
		Books: evidence("CANCELLED", 1990, "orders.csv"), Stock: &reconcile.Quantities{Ordered: 2, Taken: 2},
	}
	short := finding{
		Kind: reconcile.AmountMismatch, Key: "payment", Day: today, Account: "wechat", OrderID: "0013", TransactionID: sampleTransaction,
		Amount: 110, Currency: "CNY", Side: reconcile.SideShort,
		Books: evidence("PAID", 123456, "orders.csv"), Statement: evidence("PAYMENT", 123346, "wechat.csv"),
	}
	old := finding{Kind: reconcile.PaymentMissing, Day: today - 3, Age: 3, Account: "wechat", OrderID: "0001", Amount: 500, Currency: "JPY"}
	credit := reconcile.BankLine{Account: "bank", Day: today, Amount: 100000, Currency: "CNY", Counterparty: "湖滨茶楼", Text: "@批发货款"}
	return &reconcile.Result{
		From: today, To: today,
		Checks: []reconcile.Check{
			{Leg: reconcile.LegPayments, Account: "wechat", Checked: true, InBooks: true},
			{Leg: reconcile.LegRefunds, Account: "wechat", Checked: true},
			{Leg: reconcile.LegPayments, Account: "alipay", InBooks: true, Missing: reconcile.RoleStatement, Days: []reconcile.Day{today}},
			{Leg: reconcile.LegStock, Checked: true},
			{Leg: reconcile.LegBank, Account: "wechat", Checked: true},
		},
		Warnings: []reconcile.Warning{{Code: reconcile.WarnUnbalanced, File: "wechat.csv", Text: "wechat.csv does not balance"}},
		Counts:   reconcile.Counts{MatchedPayments: 1200, MatchedRefunds: 1},
		Findings: []finding{frozen, short},
		Open:     []finding{frozen, short, old},
		Cleared:  []finding{old},
		Dropped:  []finding{old},
		Waiting:  []reconcile.Waiting{{Reason: reconcile.WaitCutOff, Leg: reconcile.LegPayments, Since: today, OrderID: "0014", Amount: 990, Currency: "CNY"}},
		Bridges: []reconcile.Bridge{{
			Account: "wechat", Currency: "CNY", Leg: reconcile.LegPayments,
			Books: reconcile.Total{Count: 1202, Amount: 25000000}, Statement: reconcile.Total{Count: 1201, Amount: 24998900},
			Steps: []reconcile.Step{
				{Class: reconcile.ClassWaitingOut, Total: reconcile.Total{Count: 1, Amount: -990}},
				{Class: reconcile.Class(reconcile.AmountMismatch), Total: reconcile.Total{Count: 1, Amount: -110}},
			},
		}},
		Stock: []reconcile.SKUTotal{{SKU: "=SUM(A1)", Reserved: 2, Findings: 1}},
		Settlements: []reconcile.Settlement{{
			Account: "wechat", Currency: "CNY", Payments: 24998400, Refunds: 1000, Fees: 150000, Net: 24847400,
			HasFunds: true, Opening: 300000, Trades: 24847000, Other: -50, PaidOut: 300000, Breaks: -7, Closing: 24846943,
			Arrived: 100000, InTransit: 200000,
		}},
		Payouts:    []reconcile.Payout{{Account: "wechat", Day: today, State: reconcile.PayoutArrived, Sent: *evidence("PAYOUT", 100000, "funds.csv"), Credit: &credit}},
		Unassigned: []reconcile.BankLine{credit},
		Inputs: []reconcile.Input{{
			Role: reconcile.RoleOrders, Name: "orders.csv", Format: "csv", Rows: 1202, SHA256: "ab12", Notes: []string{"line 9 is a total"},
			Columns: []reconcile.ColumnRead{{Field: "amount", Header: "实付金额"}},
		}},
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}
}
