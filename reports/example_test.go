package reports_test

import (
	"fmt"
	"os"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports"
)

func ExampleWriteSummary() {
	day, _ := reconcile.ParseDay("2026-03-14")
	result := &reconcile.Result{
		From: day, To: day,
		Checks: []reconcile.Check{{Leg: reconcile.LegPayments, Account: "wechat", Checked: true}},
		Counts: reconcile.Counts{MatchedPayments: 1200},
	}
	if err := reports.WriteSummary(os.Stdout, result, reports.English); err != nil {
		fmt.Println(err)
	}
	// Output:
	// 2026-03-14: No findings: everything agrees.
	// Matched 1,200 payments and 0 refunds. Waiting: 0. Cleared: 0. Open in all: 0.
	//
	// Checked: Payments (WeChat Pay)
}

func ExampleExplain() {
	fmt.Println(reports.Explain(reconcile.PaidAfterCancel, reports.English).Action)
	// Output: Check that the buyer got no goods, and no refund since the bill. Only then refund it in full through the same channel.
}
