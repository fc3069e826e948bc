package reports

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

func TestFindingsCSV(t *testing.T) {
	var out bytes.Buffer
	must(t, WriteFindings(&out, sampleResult()))
	rows, err := csv.NewReader(&out).ReadAll()
	must(t, err)
	equal(t, len(rows), 3)
	for i, want := range []map[string]string{
		{"kind": "STOCK_NOT_RELEASED", "order_id": "0012", "sku": "'=SUM(A1)", "amount": "", "books_amount": "", "taken": "2"},
		{
			"date": "2026-03-14", "kind": "AMOUNT_MISMATCH", "amount": "1.10", "side": "short", "books_amount": "1234.56",
			"statement_time": "2026-03-14T12:00:00+08:00", "statement_file": "wechat.csv", "statement_line": "7", "key": "payment",
		},
	} {
		got := map[string]string{}
		for c, name := range rows[0] {
			got[name] = rows[i+1][c]
		}
		for name, value := range want {
			equal(t, name+"="+got[name], name+"="+value)
		}
	}
}

func TestOnlyTextThatWouldRunIsMadeInert(t *testing.T) {
	for _, text := range []string{"=1", "+1", "-1", "@a", "\t=1", "\r=1", "  =1"} {
		equal(t, Inert(text), "'"+text)
	}
	for _, text := range []string{"", " ", "0012", "a=1", "订单"} {
		equal(t, Inert(text), text)
	}
}

func TestJSON(t *testing.T) {
	var out bytes.Buffer
	must(t, WriteJSON(&out, &reconcile.Result{Bridges: make([]reconcile.Bridge, 1)}))
	equal(t, strings.Contains(out.String(), "null"), false)

	out.Reset()
	must(t, WriteJSON(&out, sampleResult()))
	var got struct {
		Complete bool
		ByKind   []kindTotal `json:"by_kind"`
		reconcile.Result
	}
	must(t, json.Unmarshal(out.Bytes(), &got))
	equal(t, got.Complete, false)
	equal(t, got.From, today)
	equal(t, got.ByKind[0].Total, reconcile.Total{Count: 1, Amount: 110})
	equal(t, got.Findings[1].Books.Amount, 123456)
}

func TestSummary(t *testing.T) {
	result := sampleResult()
	result.Warnings[0].Text += "\x1b[2J"
	var out strings.Builder
	must(t, WriteSummary(&out, result, English))
	equal(t, out.String(), `2026-03-14: 2 new findings, 1 of high severity. Incomplete: an account in the books was not checked.
Matched 1,200 payments and 1 refund. Waiting: 1. Cleared: 1. Open in all: 3. Dropped unresolved: 1.

  Account     Check     Currency       Books   Statement  Difference
  WeChat Pay  Payments  CNY       250,000.00  249,989.00      -11.00

  Finding             Severity  Count  At stake
  AMOUNT_MISMATCH     High          1  1.10 CNY
  STOCK_NOT_RELEASED  Low           1

Checked: Payments, Refunds, Payouts (WeChat Pay)
Checked: Stock
Not checked: Payments (Alipay): no trade bill given
Warning: wechat.csv does not balance�[2J
`)
}

func TestTheVerdictCallsNothingCleanThatWasNotChecked(t *testing.T) {
	checked := reconcile.Check{Leg: reconcile.LegPayments, Checked: true, InBooks: true}
	for want, result := range map[string]reconcile.Result{
		"everything agrees":            {Checks: []reconcile.Check{checked}},
		"in what was checked.":         {Checks: []reconcile.Check{checked, {Leg: reconcile.LegStock}}},
		"Incomplete":                   {Checks: []reconcile.Check{{Leg: reconcile.LegPayments, InBooks: true}}},
		"unread or unsettled":          {Warnings: []reconcile.Warning{{Incomplete: true}}},
		"severity. Incomplete":         {Findings: []finding{{Kind: reconcile.FeeMismatch}}, Warnings: []reconcile.Warning{{Incomplete: true}}},
		"have been decided":            {Decided: make([]reconcile.Decided, 1)},
		"see the warnings":             {Warnings: make([]reconcile.Warning, 1)},
		"1 earlier finding still open": {Open: make([]finding, 1)},
		"none of high severity":        {Findings: []finding{{Kind: reconcile.FeeMismatch}}},
	} {
		if got, _ := English.verdict(&result); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARangeNamesTheDaysNotChecked(t *testing.T) {
	check := reconcile.Check{Missing: reconcile.RoleBank, Days: []reconcile.Day{today, today + 1, today + 2, today + 5}}
	equal(t, English.whyNotChecked(check, &reconcile.Result{From: today, To: today + 9}),
		"no bank statement given for 2026-03-14 to 2026-03-16, 2026-03-19")
}

func TestCurrenciesAreNeverAdded(t *testing.T) {
	sums := totalsByCurrency(totalsByKind((&reconcile.Result{Findings: append(sampleResult().Open, finding{Kind: reconcile.FeeMismatch, Amount: 5, Currency: "CNY"})}).Tally().Findings))
	got := map[string]int64{}
	for _, sum := range sums {
		got[sum.Currency] = sum.Amount
	}
	equal(t, len(sums), 2)
	equal(t, got["CNY"], 115)
	equal(t, got["JPY"], 500)
}

func TestParseLanguage(t *testing.T) {
	for _, test := range []struct {
		name, all, lang string
		want            Language
	}{
		{"", "", "", English}, {"", "", "zh_CN.UTF-8", Chinese}, {"", "C", "zh_CN.UTF-8", English}, {"", "", "de_DE", English},
		{"en", "zh_CN", "", English}, {"ZH-cn", "", "", Chinese}, {"de", "", "", ""},
	} {
		t.Setenv("LC_ALL", test.all)
		t.Setenv("LC_MESSAGES", "")
		t.Setenv("LANG", test.lang)
		got, err := ParseLanguage(test.name)
		equal(t, got, test.want)
		equal(t, err != nil, test.want == "")
	}
}

func TestEveryKindIsExplainedHereAndInTheRunbook(t *testing.T) {
	for language, path := range map[Language]string{English: "../docs/runbook.md", Chinese: "../docs/runbook.zh-CN.md"} {
		runbook, err := os.ReadFile(path)
		must(t, err)
		for _, kind := range reconcile.Kinds() {
			g := Explain(kind, language)
			row := "| " + g.Name + "<br>`" + string(kind) + "` | " + term(language, text.Severities, kind.Severity()) + " | " + g.Meaning + " | " + g.Action + " |"
			if g.Meaning == "" || g.Action == "" || !bytes.Contains(runbook, []byte(row)) {
				t.Errorf("%s lacks the row\n%s", path, row)
			}
		}
		for code := range text.Kinds {
			kind := reconcile.Kind(code)
			g := Explain(kind, language)
			if !bytes.Contains(runbook, []byte(g.Name+"<br>`"+string(kind)+"`")) || !bytes.Contains(runbook, []byte(g.Meaning+" | "+g.Action)) {
				t.Errorf("%s lacks %s", path, kind)
			}
		}
	}
}

func TestTheTallyCountsWhatAPrefixSetAside(t *testing.T) {
	steps := []reconcile.Step{{Class: reconcile.ClassOutOfScope, Total: reconcile.Total{Count: 3}}}
	tally := English.tally(&reconcile.Result{Bridges: []reconcile.Bridge{{Steps: steps}}})
	equal(t, strings.HasSuffix(tally, "Set aside by prefix: 3."), true)
}
