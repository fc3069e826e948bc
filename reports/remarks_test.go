package reports

import (
	"strings"
	"testing"

	"github.com/reconctl/reconctl/reconcile"
)

// shopResult has what is no finding: decisions, suggestions, the bank's loose ends and top-ups.
func shopResult() *reconcile.Result {
	credit := reconcile.BankLine{Account: "bank", Day: today - 4, Age: 4, Key: "B77", Amount: 50000, Currency: "CNY", Counterparty: "湖滨茶楼"}
	missing := finding{
		Kind: reconcile.PaymentMissing, Key: "payment/SO17", Day: today, Account: "bank", OrderID: "SO17", Amount: 50000, Currency: "CNY",
		Suggestion: &reconcile.Suggestion{With: "B77", Basis: reconcile.BasisNearID, NearID: "SO71", Other: reconcile.Evidence{Account: "bank", Amount: 50000, Currency: "CNY", Time: noon}},
	}
	fee := finding{Kind: reconcile.FeeMismatch, Key: "fee/SO2", Day: today, OrderID: "SO2", Amount: 3, Currency: "CNY"}
	return &reconcile.Result{
		From: today, To: today, Findings: []finding{missing}, Open: []finding{missing}, SetAside: []finding{{Kind: reconcile.OrderMissing, OrderID: "POS1"}},
		Counts:  reconcile.Counts{Orders: 2, OrderRows: 5},
		Figures: []reconcile.FigureRead{{Header: "金额", PerLine: true}},
		Checks: []reconcile.Check{{
			Leg: reconcile.LegPayments, Account: "alipay", InBooks: true, Missing: reconcile.RoleStatement,
			Due: []reconcile.Sum{{Currency: "CNY", Total: reconcile.Total{Count: 2, Amount: 3000}}},
		}},
		Decided:   []reconcile.Decided{{Finding: fee, Action: reconcile.WriteOff, Reason: "Rounding", By: "Lina", DecidedOn: today}},
		Unclaimed: []reconcile.BankLine{credit}, Reversals: []reconcile.BankReversal{{Reversal: reconcile.BankLine{Day: today, Amount: -900, Currency: "CNY"}}},
		Rates:    []reconcile.RateSeen{{Account: "wechat", Product: "NATIVE", Rate: "0.6%", Currency: "CNY", Base: reconcile.Total{Count: 3, Amount: 10000}, Fees: 60}},
		Prefixes: []reconcile.Prefixes{{Ignore: []string{"POS"}}},
		Bridges: []reconcile.Bridge{{
			Account: "wechat", Currency: "CNY", Leg: reconcile.LegPayments, Books: reconcile.Total{Amount: 7000}, Statement: reconcile.Total{Amount: 10000},
			Steps: []reconcile.Step{{Class: reconcile.ClassTopUps, Total: reconcile.Total{Count: 1, Amount: 3000}}},
		}},
	}
}

func TestTheSummaryShowsWhatIsNoFinding(t *testing.T) {
	for language, lines := range map[Language][]string{
		English: {
			"Decided: 1.", "Books: top-ups", "70.00 30.00 100.00 0.00", "Due, and not checked: Payments (Alipay), 2 for 30.00 CNY",
			"Decided: FEE_MISMATCH SO2 (Write off, Lina)", "Unclaimed credits: 1 for 500.00 CNY, the oldest 4 days old", "Reversals: -9.00 CNY (2026-03-14)",
			"Prefixes: not POS", "Findings set aside: ORDER_MISSING POS1", "Rates on the bills: WeChat Pay 0.6%", "5 rows made 2 orders; 金额 is summed",
			"PAYMENT_MISSING SO17 may pair with Bank 500.00 CNY 2026-03-14 SO71. The same amount, and nearly the same id.",
		},
		Chinese: {"手续费不符 SO2（核销，Lina）", "待认领来款：1 笔，共 500.00 CNY，最早的一笔已有 4 天", "金额相同，单号相近"},
	} {
		var out strings.Builder
		must(t, WriteSummary(&out, shopResult(), language))
		for _, want := range lines {
			if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
				t.Errorf("no %q in\n%s", want, &out)
			}
		}
	}
}

func TestTheWorkbookListsWhatIsNoFinding(t *testing.T) {
	file := open(t, workbookBytes(t, shopResult(), WorkbookOptions{}))
	for sheet, want := range map[string]string{
		"Summary":           "WeChat Pay|Payments (CNY)|70.00|30.00|100.00|0.00",
		"Open by age":       "SO71\nThe same amount, and nearly the same id|B77|Move no money.",
		"Decided":           "Write off|Rounding|Lina",
		"Set aside":         "POS1",
		"Unclaimed credits": "4|B77|2026-03-10|Bank|500.00",
		"Reversals":         "-9.00|CNY|No entry was found",
		"Fee rates":         "NATIVE|0.6%|3|100.00|0.60",
	} {
		wantRow(t, file, sheet, want)
	}
	lists, err := file.GetDataValidations("Open by age")
	must(t, err)
	equal(t, lists[0].Sqref+lists[0].Formula1, `I2:I2"Accept,Write off,Pair"`)
}

func TestOtherMovementsAreListedWithTheirTypeAndRows(t *testing.T) {
	row := reconcile.FundsRow{Evidence: reconcile.Evidence{Amount: -900, Currency: "CNY", Time: noon}, Counterparty: "湖滨茶楼"}
	file := open(t, workbookBytes(t, &reconcile.Result{
		Findings: []finding{{Kind: reconcile.FundsUnexplained, Type: "商家转账"}},
		FundsSteps: []reconcile.FundsStep{{
			Account: "wechat", Currency: "CNY", Class: reconcile.ClassExpectedFunds, Type: "分账",
			Total: reconcile.Total{Count: 1, Amount: -900}, Rows: []reconcile.FundsRow{row},
		}},
	}, WorkbookOptions{}))
	wantRow(t, file, "New findings", "商家转账")
	wantRow(t, file, "Summary", "Expected outflow (WeChat Pay 分账), 1 for -9.00 CNY")
	wantRow(t, file, "Other movements", "2026-03-14|-9.00|湖滨茶楼")
}
