package vouchers

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports"
)

var day, _ = reconcile.ParseDay("2026-03-31")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, got any, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%q is not in:\n%v", want, got)
		}
	}
}

// sale is 1,000.00 with a fee of 1.00.
func sale(currency string) Journal {
	return Book(&reconcile.Result{From: day, To: day, Run: "ab12", Days: []reconcile.MoneyDay{
		{Day: day, Account: "wechat", Channel: "wechat", Currency: currency, Payments: 100000, Fees: 100},
	}})
}

func chartOf(t *testing.T, standard, more string) *Chart {
	content, err := StarterChart(standard)
	must(t, err)
	chart, err := parseChart([]byte(strings.Replace(string(content), "# tax_rate", "tax_rate", 1) + more))
	must(t, err)
	return chart
}

func written(t *testing.T, journal Journal, o Options) (*bytes.Buffer, []string) {
	t.Helper()
	var out bytes.Buffer
	notes, err := Write(&out, journal, o)
	must(t, err)
	return &out, notes
}

func TestASaleWithItsTaxAndFee(t *testing.T) {
	out, _ := written(t, sale("CNY"), Options{Chart: chartOf(t, "small", "[accounts.wechat]\nchannel = { code = \"101201\", name = \"=微信\" }")})
	contains(t, out, `date,voucher,summary,role,code,name,account,debit,credit,currency
2026-03-31,2026-03-31-01,WeChat Pay: Sales (run ab12),channel,101201,'=微信,wechat,1000.00,0.00,CNY
2026-03-31,2026-03-31-01,WeChat Pay: Sales (run ab12),revenue,5001,主营业务收入,wechat,0.00,884.96,CNY
2026-03-31,2026-03-31-01,WeChat Pay: Sales (run ab12),tax,2221,应交税费_应交增值税_销项税额,wechat,0.00,115.04,CNY
2026-03-31,2026-03-31-01,WeChat Pay: Fees (run ab12),fees,5603,财务费用_手续费,wechat,1.00,0.00,CNY
`)
	if taxIn(-100000, 130000) != -11504 || taxIn(1<<60, 1_000_000) != 1<<59 {
		t.Error("a refund or a large sum has the wrong tax")
	}
}

func TestBothChartsHaveEveryRole(t *testing.T) {
	for _, role := range roles {
		for _, standard := range []string{"enterprise", "small"} {
			_, err := chartOf(t, standard, "").ledger(role, "wechat")
			must(t, err)
		}
		if hledgerTypes[role] == "" || text.VoucherRoles[string(role)] == (text.Phrase{}) {
			t.Errorf("%s has no type or no words", role)
		}
	}
}

func TestWhatStopsTheVouchers(t *testing.T) {
	noFees := chartOf(t, "small", "")
	delete(noFees.Roles, Fees)
	unbalanced := sale("CNY")
	unbalanced.Entries[0].Postings[0].Amount++
	for want, test := range map[string]struct {
		Journal
		Options
	}{
		"role fees no code":        {sale("CNY"), Options{Chart: noFees}},
		"out of balance by 1":      {unbalanced, Options{}},
		"is in USD":                {sale("USD"), Options{Format: U8}},
		"choose csv, hledger":      {sale("CNY"), Options{Format: "sap"}},
		"no column for the credit": {sale("CNY"), Options{Template: templateOf(t, []string{"日期", "凭证号", "摘要", "科目代码", "借方"})}},
	} {
		var out bytes.Buffer
		_, err := Write(&out, test.Journal, test.Options)
		if contains(t, err, want); out.Len() > 0 {
			t.Errorf("%s: something was written", want)
		}
	}
	for content, want := range map[string]string{
		`tax_rate = "0.13"`: "tax_rate", "rate = 1": "line 1: rate is not a key", "[roles]\nfee = { code = \"1\" }": "fee is not a role", "[roles]\nfees = { code = 6603 }": "line 2",
	} {
		_, err := parseChart([]byte(content))
		contains(t, err, want)
	}
}

func TestU8(t *testing.T) {
	journal := sale("CNY")
	journal.Entries[0].Account = strings.Repeat("长,", 40)
	out, notes := written(t, journal, Options{Format: U8, Language: reports.Chinese})
	for line := range strings.Lines(strings.SplitN(out.String(), "\n", 2)[1]) {
		if fields := strings.Split(line, ","); len(fields) != 12 || len(fields[4]) > u8Summary {
			t.Errorf("%q", line)
		}
	}
	decoded, err := simplifiedchinese.GBK.NewDecoder().String(out.String())
	must(t, err)
	contains(t, decoded, "填制凭证,V800\r\n2026-03-31,记,1,0,长，", "（对账ab12）,1012,1000.00,0,,,,\r\n")
	contains(t, notes, "未在金蝶或用友中实际试用", "未拆分税额", "会计审核")
}

func templateOf(t *testing.T, rows ...[]string) string {
	file, path := excelize.NewFile(), filepath.Join(t.TempDir(), "template.xlsx")
	for i := range rows {
		must(t, file.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &rows[i]))
	}
	must(t, file.SaveAs(path))
	return path
}

func cellsOf(t *testing.T, workbook *bytes.Buffer) string {
	file, err := excelize.OpenReader(workbook)
	must(t, err)
	rows, err := file.GetRows(file.GetSheetName(0))
	must(t, err)
	var cells string
	for _, row := range rows {
		cells += strings.Join(row, "|") + "\n"
	}
	return cells
}

func TestKingdeeAndTemplates(t *testing.T) {
	out, _ := written(t, sale("CNY"), Options{Format: Kingdee, Language: reports.Chinese})
	contains(t, cellsOf(t, out), "2026-03-31|记|1|0|2|微信支付销售收款，含税（对账ab12）|6001|主营业务收入||1000|||||||||||||1000|RMB|1\n")

	out, notes := written(t, sale("CNY"), Options{Template: templateOf(t,
		[]string{"凭证导入模板"},
		[]string{"FBillHead(GL_VOUCHER)", "FAccountBookID", "FDate", "FVOUCHERGROUPNO", "FEntity", "FEXPLANATION", "FACCOUNTID", "FCREDIT", "FDEBIT"},
		[]string{"*单据头(序号)", "*(单据头)账簿#编码", "*(单据头)日期", "*(单据头)凭证号", "*分录(序号)", "(分录)摘要", "*(分录)科目编码#编码", "(分录)贷方金额", "(分录)借方金额"},
		[]string{"1", "001", "2020-01-01", "1", "1", "sample", "1001", "", "5"})})
	contains(t, cellsOf(t, out), "借方金额\n1||2026-03-31|1|1|WeChat Pay: Sales (run ab12)|1012||1000\n||||2|WeChat Pay: Sales, tax included (run ab12)|6001|1000\n")
	contains(t, notes, "as samples: 1", "fill in: *(单据头)账簿#编码.")
}

func TestCorrectionsNameTheirDay(t *testing.T) {
	booked, newest := sale("CNY").Entries, sale("CNY").Entries
	newest[0].post(event("fees"), Fees, Channel, 5)
	late := Corrections(day, day+1, "cd34", booked, newest)
	out, _ := written(t, Journal{To: day + 1, Entries: late}, Options{})
	contains(t, out, "currency\n2026-04-01,2026-04-01-01,WeChat Pay: Fees (for 2026-03-31; run cd34),fees,6603,Payment fees,wechat,0.05,0.00,CNY\n")
	if again := Corrections(day, day+31, "cd34", append(booked, late...), newest); again != nil {
		t.Errorf("booked twice: %v", again)
	}
}
