package reports

import (
	"testing"

	"github.com/reconctl/reconctl/reconcile"
)

// monthResult is two days: a payout leaves on the first and arrives on the second, when Alipay has no bill.
func monthResult() *reconcile.Result {
	r := sampleResult()
	first, second := r.From, r.From+1
	r.To, r.Settlements, r.Versions, r.Settings = second, nil, []string{"v1.2.3"}, []reconcile.Setting{{Flag: "fee-rate", Value: "wechat=0.6%"}}
	r.Days = []reconcile.MoneyDay{
		{Day: first, Account: "wallet", Channel: "wallet", Currency: "CNY", Payments: 3000},
		{
			Day: first, Account: "wechat", Channel: "wechat", Currency: "CNY", Payments: 110000, Refunds: 10000, Fees: 600, TopUps: 20000,
			HasFunds: true, HasBalance: true, Trades: 99400, PaidOut: 50000, Closing: 59400, TransitClosing: 50000,
		},
		{
			Day: second, Account: "wechat", Channel: "wechat", Currency: "CNY", HasFunds: true, HasBalance: true, PaidOut: 9000, Breaks: -1, Closing: 50399,
			TransitOpening: 50000, Arrivals: []reconcile.Arrival{{Bank: "bank", Sent: 50000, Credited: 50000}}, TransitClosing: 9000,
		},
	}
	r.BankDays = []reconcile.BankDay{{Day: second, Account: "bank", Currency: "CNY", In: 50000, Out: 700, HasBalance: true, Opening: 100000, Closing: 149300}}
	r.Unassigned = []reconcile.BankLine{{Account: "bank", Day: second, Currency: "CNY", Amount: -700}}
	r.Checks = []reconcile.Check{{
		Leg: reconcile.LegPayments, Account: "alipay", InBooks: true, Missing: reconcile.RoleStatement, Days: []reconcile.Day{second},
		Due: []reconcile.Sum{{Currency: "CNY", Total: reconcile.Total{Count: 2, Amount: 4500}}},
	}}
	r.Waiting = nil
	return r
}

func TestTheOwnersPageAndTheBalances(t *testing.T) {
	file := open(t, workbookBytes(t, monthResult(), WorkbookOptions{Company: "Tea Co.", WalletsAtStart: []Balance{{"CNY", 5000}}, Wallets: []Balance{{"CNY", 22000}}}))
	for _, want := range [][2]string{
		{"Summary", "Company: Tea Co."},
		{"Summary", "CNY|1,100.00|100.00|6.00|994.00|90.00"},
		{"Summary", "WeChat Pay|1,100.00|100.00|6.00|994.00|0.60%"},
		{"Summary", "Alipay|Not checked, and not in these figures. Payments by the orders: 2 for 45.00 CNY"},
		{"Summary", "Balance at WeChat Pay: The statement differs by -0.01."},
		{"Summary", "Prepared by: "},
		{"Balances", "Opening balance|100.00"},
		{"Balances", "Less: Paid out to the bank|590.00"},
		{"Balances", "Closing balance on the fund flow|503.99"},
		{"Balances", "Payouts that have not arrived|90.00"},
		{"Balances", "Balance by the vouchers|1,500.00"},
		{"Balances", "Less: Paid by the bank, and not in the vouchers|7.00"},
		{"Balances", "Closing balance, worked out|1,493.00"},
		{"Balances", "Closing balance, worked out|220.00"},
		{"Settings", "Version of reconctl|v1.2.3"},
		{"Settings", "--fee-rate|wechat=0.6%"},
	} {
		wantRow(t, file, want[0], want[1])
	}
	for sheet, shown := range map[string]bool{"Waiting": false, "Chart data": false, "New findings": true} {
		visible, err := file.GetSheetVisible(sheet)
		must(t, err)
		equal(t, visible, shown)
	}
}
